// The two charts with a bar for each rank: where its time went, and how far off its clock is.
"use strict";

const BARS = {width: 540, left: 62, right: 16, top: 10, axis: 40};

/** @param {number} height @param {number} low @param {number} high In seconds.
 * @param {string} description
 * @param {(bin: Bin, x: number, width: number, y: Scale) => {bars: Child[], lines: Child[]}} drawBin */
function barChart(height, low, high, description, drawBin) {
    const {bins, ranks_per_bin: perBin} = data.charts, {left, top} = BARS;
    const room = roomFor(BARS.width), right = room - BARS.right, bottom = height - BARS.axis;
    const chart = new Chart(room, height, description);
    const x = linear(0, bins.length * perBin, left, right), y = linear(low, high, bottom, top);
    for (const {value, text} of timeTicks(low, high, 5))
        chart.draw(line(value ? "grid" : "lane", left, y(value), right, y(value)),
            caption("end faint", left - 6, y(value), text));
    for (const {value, text} of rankTicks(room / 65))
        chart.draw(caption("middle faint", x(value), bottom + 12, text));
    chart.draw(caption("middle", (left + right) / 2, bottom + 31, RANK));
    const pitch = (right - left) / bins.length, width = pitch > 6 ? Math.min(pitch * 0.8, 64) : pitch;
    bins.forEach((bin, index) => {
        const from = x(index * perBin);
        const {bars, lines} = drawBin(bin, from + (pitch - width) / 2, width, y);
        chart.explain(svg("g", {class: "bars"}, box("reach", from, top, pitch, bottom - top), ...bars),
            [binName(index, perBin), ...lines]);
    });
    return chart.root;
}

/** From the bottom of a bar up.
 * @param {Bin} bin */
function partsOf(bin) {
    if (!data.charts.has_names) return [{style: "computing", name: "recorded", seconds: bin.total}];
    return [
        {style: "late", name: "waiting for late senders", seconds: bin.late_sender},
        {style: "receiver", name: "waiting for late receivers", seconds: bin.late_receiver},
        {style: "collective", name: "waiting at collectives", seconds: bin.collective_wait},
        {style: "mpi", name: "other time in MPI",
            seconds: Math.max(bin.mpi - bin.late_sender - bin.late_receiver - bin.collective_wait, 0)},
        {style: "computing", name: "computing", seconds: Math.max(bin.total - bin.mpi, 0)},
    ];
}

function waitingText() {
    const {time} = data.head, run = time.total_seconds - time.startup_seconds;
    const waiting = time.late_sender_seconds + time.late_receiver_seconds + time.collective_wait_seconds;
    if (!data.charts.has_names)
        return "The names of the functions are lost, so time in MPI cannot be told from the rest.";
    if (!time.mpi_seconds) return "The trace shows no time in MPI calls.";
    const [rank, wait] = data.charts.bins.map(bin => bin.longest_wait).reduce((a, b) => b[1] > a[1] ? b : a);
    return (wait ? `${capitalized(RANK)} ${rank} waits longest for others: ${duration(wait)}. ` : "") +
        `${capitalized(percent(time.mpi_seconds - time.startup_seconds, run))} of all time is in MPI` +
        (wait ? `, and ${percent(waiting, run)} is such waiting.` : ".") +
        (time.startup_seconds ? " MPI_Init and MPI_Finalize are left out." : "");
}

/** @param {Bin[]} bins */
function cutText(bins) {
    const cuts = bins.flatMap(bin => bin.cut ? [bin.cut] : []), count = cuts.reduce((sum, cut) => sum + cut.count, 0);
    return count > 0 &&
        `recording of ${count === 1 ? `${RANK} ${cuts[0].rank}` : counted(count, RANK, RANKS)} ends early`;
}

/** @param {number} height */
function timeFigure(height) {
    const {bins, ranks_per_bin: perBin} = data.charts, hasCuts = bins.some(bin => bin.cut);
    const high = Math.max(...bins.flatMap(bin =>
        [bin.longest_wait[1], partsOf(bin).reduce((sum, part) => sum + part.seconds, 0)]));
    if (!high || !data.head.time.mpi_seconds && !hasCuts) return html("p", {class: "empty"}, waitingText());
    const ceiling = high * (hasCuts ? 1.15 : 1.04);
    const chart = barChart(height, 0, ceiling, `Time of each ${RANK}`, (bin, x, width, y) => {
        let below = 0;
        const bars = partsOf(bin).map(({style, seconds}) => {
            below += seconds;
            return box(style, x, y(below), width, y(0) - y(seconds));
        });
        const [rank, wait] = bin.longest_wait, hasExtreme = perBin > 1 && wait > 0;
        return {
            bars: [...bars, bin.cut && box("gap", x, y(ceiling), width, y(below) - y(ceiling)),
                hasExtreme && line("extreme", x, y(wait), x + width, y(wait))],
            lines: [...partsOf(bin).reverse().map(({name, seconds}) =>
                `${name}: ${duration(seconds)} (${percent(seconds, bin.total)})`),
            hasExtreme && `${RANK} ${rank} waits longest: ${duration(wait)}`,
            cutText([bin])],
        };
    });
    /** @type {[SVGElement, string][]} */
    const keys = partsOf(bins[0]).reverse().map(({style, name}) => [box(style, 2, 1, 20, 14), name]);
    if (perBin > 1 && data.charts.has_names) keys.push([line("extreme", 2, 8, 22, 8), `longest wait of one ${RANK}`]);
    if (hasCuts) keys.unshift([box("gap", 2, 1, 20, 14), "recording ends early"]);
    return html("figure", {class: "time"},
        html("p", {}, waitingText(), hasCuts && ` The ${cutText(bins)}, and what is missing is hatched.`,
            perBin > 1 && ` Each bar is the mean of ${grouped(perBin)} ${RANKS}.`),
        chart, legend(keys));
}

/** @param {[number, number]} extreme A rank, and what to add to its clock. */
function offsetText([rank, offset]) {
    return offset !== 0 && `${RANK} ${rank} is ${duration(offset)} ${offset < 0 ? "ahead" : "behind"}`;
}

function clockFigure() {
    const {bins, clocks, ranks_per_bin: perBin} = data.charts;
    const worst = `The worst record is ${duration(clocks.worst)} early`;
    if (!clocks.worst)
        return html("p", {class: "empty"}, "No record that was checked is early, so no clock needs an offset.");
    const ahead = Math.max(0, ...bins.map(bin => -bin.least_offset[1]));
    const behind = Math.max(0, ...bins.map(bin => bin.greatest_offset[1]));
    if (!ahead && !behind)
        return html("p", {class: "empty"}, `${worst}, and no constant offsets mend it`,
            clocks.fault === "drift" ? ": the clocks drift apart." : ".");
    const margin = (ahead + behind) * 0.1;
    const chart = barChart(190, -behind - margin, ahead + margin, "Clock offsets", (bin, x, width, y) => {
        const top = y(Math.max(-bin.least_offset[1], 0)), bottom = y(Math.min(-bin.greatest_offset[1], 0));
        const lines = [...new Set([bin.least_offset, bin.greatest_offset].map(offsetText))].filter(Boolean);
        return {
            bars: [box(areClocksHealthy() ? "offset" : "offset grave", x, top, width, bottom - top)],
            lines: lines.length ? lines : ["no offset"],
        };
    });
    return html("figure", {class: "clocks"},
        html("p", {}, `${worst}, ${areClocksHealthy() ? "within" : "beyond"} the tolerance of `,
            `${duration(clocks.tolerance)}. A clock above 0 is ahead of the others, and one below is behind.`,
            perBin > 1 && ` Each bar shows the extremes of ${grouped(perBin)} ${RANKS}.`),
        chart);
}
