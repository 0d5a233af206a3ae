// The two charts with a bar for each rank: where its time went, and how far off its clock is.
"use strict";

const BARS = {width: 540, left: 62, right: 24, top: 10, axis: 40};

/** @param {number} height @param {number} low @param {number} high In seconds.
 * @param {string} description
 * @param {(bin: Bin, x: number, width: number, y: Scale) => {bars: Child[], lines: Child[]}} drawBin */
function barChart(height, low, high, description, drawBin) {
    const {bins, ranks_per_bin: perBin} = data.charts, {left, top} = BARS;
    const right = BARS.width - BARS.right, bottom = height - BARS.axis;
    const chart = new Chart(BARS.width, height, description);
    const x = linear(0, bins.length * perBin, left, right), y = linear(low, high, bottom, top);
    for (const {value, text} of timeTicks(low, high, 5))
        chart.draw(line(value ? "grid" : "lane", left, y(value), right, y(value)),
            caption("end faint", left - 6, y(value), text));
    for (const {value, text} of rankTicks(8)) chart.draw(caption("middle faint", x(value), bottom + 12, text));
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
    return [
        {style: "late", name: "waiting for late senders", seconds: bin.late_sender},
        {style: "collective", name: "waiting at collectives", seconds: bin.collective_wait},
        {style: "mpi", name: "other time in MPI",
            seconds: Math.max(bin.mpi - bin.late_sender - bin.collective_wait, 0)},
        {style: "computing", name: "computing", seconds: Math.max(bin.total - bin.mpi, 0)},
    ];
}

/** @param {number} height */
function timeFigure(height) {
    const {bins, ranks_per_bin: perBin} = data.charts, {time} = data.head;
    const high = Math.max(...bins.flatMap(bin =>
        [bin.longest_wait[1], partsOf(bin).reduce((sum, part) => sum + part.seconds, 0)]));
    if (!time.mpi_seconds)
        return html("p", {class: "empty"}, "The trace shows no time in MPI calls, so there is none to divide.");
    const chart = barChart(height, 0, high * 1.04, `Time of each ${RANK}`, (bin, x, width, y) => {
        let below = 0;
        const bars = partsOf(bin).map(({style, seconds}) => {
            below += seconds;
            return box(style, x, y(below), width, y(0) - y(seconds));
        });
        const [rank, wait] = bin.longest_wait, hasExtreme = perBin > 1 && wait > 0;
        return {
            bars: [...bars, hasExtreme && line("extreme", x, y(wait), x + width, y(wait))],
            lines: [...partsOf(bin).reverse().map(({name, seconds}) =>
                `${name}: ${duration(seconds)} (${percent(seconds, bin.total)})`),
            hasExtreme && `${RANK} ${rank} waits longest: ${duration(wait)}`],
        };
    });
    /** @type {[SVGElement, string][]} */
    const keys = partsOf(bins[0]).reverse().map(({style, name}) => [box(style, 2, 1, 20, 14), name]);
    if (perBin > 1) keys.push([line("extreme", 2, 8, 22, 8), `longest wait of one ${RANK}`]);
    const waiting = time.late_sender_seconds + time.collective_wait_seconds;
    return html("figure", {class: "time"},
        html("p", {}, `${capitalized(percent(time.mpi_seconds, time.total_seconds))} of all time is in MPI, and `,
            `${percent(waiting, time.total_seconds)} is waiting for others.`,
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
            bars: [box(clocks.worst > clocks.tolerance ? "offset grave" : "offset", x, top, width, bottom - top)],
            lines: lines.length ? lines : ["no offset"],
        };
    });
    return html("figure", {class: "clocks"},
        html("p", {}, `${worst}, ${clocks.worst > clocks.tolerance ? "beyond" : "within"} the tolerance of `,
            `${duration(clocks.tolerance)}. A clock above 0 is ahead of the others, and one below is behind.`,
            perBin > 1 && ` Each bar shows the extremes of ${grouped(perBin)} ${RANKS}.`),
        chart);
}
