// The communication matrix: who sends to whom, and where the faults lie.
"use strict";

/** The gravest first. Each has its own shape. `layer` is a tc_layer, but for the last.
 * @type {{layer: number, name: string, shape: keyof SHAPES, style: string}[]} */
const FAULTS = [
    {layer: 3, name: "pending", shape: "cross", style: "grave"},
    {layer: 2, name: "lengths differ", shape: "square", style: "grave"},
    {layer: 1, name: "received before sent", shape: "triangle", style: "grave"},
    {layer: 4, name: "order in doubt", shape: "diamond", style: "doubtful"},
    {layer: 5, name: "unchecked", shape: "circle", style: "unknown"},
    {layer: 6, name: "on a cycle that could deadlock", shape: "circle", style: "doubtful"},
];

const MATRIX = {size: 448, left: 56, right: 14, top: 42, shades: 5};

/** The counts of each cell that has any, by sender and then receiver.
 * @param {Matrix} matrix */
function cellsOf({side, ranks_per_bin: width, layers}) {
    const cells = Array.from({length: side * side}, (_, index) =>
        ({sender: Math.floor(index / side), receiver: index % side, counts: Array(layers.length + 1).fill(0)}));
    layers.forEach((list, layer) => {
        for (let i = 0; i < list.length; i += 2)
            cells[list[i] % side * side + Math.floor(list[i] / side)].counts[layer] = list[i + 1];
    });
    // The records do not know that they are on such a cycle, so only those of the timelines are marked.
    for (const finding of data.findings.filter(each => each.rule === "buffering-hazard"))
        for (const {kind, rank, peer} of finding.steps)
            if (kind === "send" && peer !== null)
                cells[Math.floor(rank / width) * side + Math.floor(peer / width)].counts[layers.length]++;
    return cells.filter(cell => cell.counts.some(Boolean));
}

/** The shades in use, each with its least and greatest count. They rise by equal factors, over at
 * least a factor of 8, so that an even load looks even.
 * @param {number[]} counts */
function shadesFor(counts) {
    const most = Math.max(...counts), range = Math.max(most / Math.min(...counts), 8), last = MATRIX.shades - 1;
    /** @param {number} count */
    const shadeOf = count => last - Math.round(last * Math.log(most / count) / Math.log(range));
    return Array.from({length: MATRIX.shades}, (_, shade) => {
        const own = counts.filter(count => shadeOf(count) === shade);
        return {low: Math.min(...own), high: Math.max(...own), style: `shade-${shade}`};
    }).filter(({low, high}) => low <= high);
}

/** @param {{sender: number, receiver: number, counts: number[]}[]} cells @param {number} width */
function busiestText(cells, width) {
    const used = cells.filter(cell => cell.counts[0]), most = Math.max(...used.map(cell => cell.counts[0]));
    const busiest = used.filter(cell => cell.counts[0] === most), kind = width > 1 ? "cell" : "pair";
    if (!used.length) return "No send was recorded.";
    if (used.length > 1 && busiest.length === used.length)
        return `Each of the ${grouped(used.length)} ${kind}s in use has ${counted(most, "send")}.`;
    const [{sender, receiver}] = busiest, all = used.reduce((sum, cell) => sum + cell.counts[0], 0);
    return `The busiest ${kind} is ${binName(sender, width)} to ${binName(receiver, width)}, with ` +
        `${grouped(most)} of ${counted(all, "send")}.` +
        (busiest.length > 1 ? ` It is one of ${grouped(busiest.length)} with that many.` : "");
}

/** @param {Chart} chart @param {number} size
 * @param {Scale} place From a rank to its distance from the corner. */
function drawMatrixFrame(chart, size, place) {
    const {left, top} = MATRIX;
    chart.draw(box("ground", left, top, size, size),
        caption("middle", left + size / 2, 8, `receiving ${RANK}`),
        fill(caption("middle", 0, 0, `sending ${RANK}`),
            {transform: `translate(8 ${top + size / 2}) rotate(-90)`}, []));
    for (const {value, text} of rankTicks(size / 50))
        chart.draw(caption("middle faint", left + place(value), top - 11, text),
            caption("end faint", left - 6, top + place(value), text));
}

function matrixFigure() {
    const {matrix} = data.charts, {left, right, top} = MATRIX, width = matrix.ranks_per_bin;
    const size = roomFor(left + MATRIX.size + right) - left - right;
    const cells = cellsOf(matrix), pitch = size / matrix.side, gap = pitch > 12 ? 1 : 0;
    if (!cells.length)
        return html("p", {class: "empty"}, "The trace has no point-to-point message to show.");
    const shades = shadesFor(cells.map(cell => cell.counts[0]).filter(Boolean));
    const faults = FAULTS.filter(fault => cells.some(cell => cell.counts[fault.layer]));
    // Healthy clocks are off by microseconds, and that must not look like an error.
    /** @param {typeof FAULTS[0]} fault */
    const isHarmless = fault => fault.layer === 1 && areClocksHealthy();
    /** @param {typeof FAULTS[0]} fault */
    const styleOf = fault => `fault ${isHarmless(fault) ? "unknown" : fault.style}`;

    const chart = new Chart(left + size + right, top + size + 12, "Messages by sender and receiver");
    drawMatrixFrame(chart, size, rank => rank / width * pitch);
    // A few marks may outgrow their cells, so that one fault among thousands of ranks is seen.
    const areFew = cells.filter(cell => cell.counts.slice(1).some(Boolean)).length <= 16;
    const marks = svg("g", {class: "marks"}), radius = areFew ? 9 : Math.min(pitch * 0.3 + 2, 9);
    for (const {sender, receiver, counts} of cells) {
        const x = left + receiver * pitch, y = top + sender * pitch;
        const shade = shades.find(each => counts[0] && counts[0] <= each.high);
        const own = faults.filter(fault => counts[fault.layer]);
        own.slice(0, Math.max(1, Math.floor(pitch / 20))).forEach((fault, i, shown) => marks.append(
            shape(styleOf(fault), fault.shape, x + pitch * (i + 1) / (shown.length + 1), y + pitch / 2, radius)));
        chart.explain(box(shade ? shade.style : "ground", x + gap, y + gap, pitch - 2 * gap, pitch - 2 * gap),
            [`${binName(sender, width)} → ${binName(receiver, width)}`, counted(counts[0], "send"),
                ...own.map(fault => `${fault.name}: ${grouped(counts[fault.layer])}`)],
            receiver);
    }
    chart.draw(marks);
    return html("figure", {class: "matrix"},
        html("p", {}, busiestText(cells, width),
            width > 1 && ` Each cell sums ${grouped(width)} by ${grouped(width)} ${RANKS}.`),
        chart.root,
        legend(faults.map(fault => [shape(styleOf(fault), fault.shape, 12, 8, 7),
            isHarmless(fault) ? `${fault.name}, within the clock tolerance` : fault.name])),
        legend(shades.map(({low, high, style}) =>
            [box(style, 2, 1, 20, 14), (low < high ? `${grouped(low)}–` : "") + counted(high, "send")])));
}
