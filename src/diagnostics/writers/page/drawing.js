// Elements, axes, legends and tooltips. Text only ever enters the page as text nodes.
"use strict";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {(value: number) => number} Scale */

/** The widest screen that gets the narrow layout of style.css. */
const NARROW = 640;

/** @template {Element} T @param {T} node @param {Attributes} attributes @param {Child[]} children */
function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
    for (const child of children) if (child) node.append(child);
    return node;
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
function html(tag, attributes = {}, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
function svg(tag, attributes = {}, ...children) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} style @param {number} x @param {number} y @param {number} width
 * @param {number} height */
function box(style, x, y, width, height) {
    return svg("rect", {class: style, x, y, width, height});
}

/** @param {string} style @param {number} x1 @param {number} y1 @param {number} x2
 * @param {number} y2 */
function line(style, x1, y1, x2, y2) {
    return svg("line", {class: style, x1, y1, x2, y2});
}

/** @param {string} style @param {number} x @param {number} y @param {string} text */
function caption(style, x, y, text) {
    return svg("text", {class: style, x, y}, text);
}

/** Outlines around the origin, with radius 1. */
const SHAPES = {
    triangle: "M0-1L1 .85H-1Z",
    square: "M-.8-.8H.8V.8H-.8Z",
    diamond: "M0-1L1 0L0 1L-1 0Z",
    circle: "M-.9 0a.9 .9 0 1 0 1.8 0a.9 .9 0 1 0-1.8 0",
    cross: "M-1-.6L-.6-1L0-.4L.6-1L1-.6L.4 0L1 .6L.6 1L0 .4L-.6 1L-1 .6L-.4 0Z",
    onward: "M0-1L1.2 0L0 1Z",
    head: "M0 0L-1 .42V-.42Z",
};

/** @param {string} style @param {keyof SHAPES} name @param {number} x @param {number} y
 * @param {number} size @param {number} degrees */
function shape(style, name, x, y, size, degrees = 0) {
    return svg("path", {
        class: style, d: SHAPES[name],
        transform: `translate(${x} ${y}) rotate(${degrees}) scale(${size})`,
    });
}

/** Stripes, so that a fill can be told apart without its colour. The style refers to them by id. */
function patterns() {
    return svg("svg", {class: "patterns", "aria-hidden": "true"},
        ...Object.entries({late: 45, receiver: 0, collective: 90, gap: -45}).map(([name, angle]) =>
            svg("pattern", {
                id: name, width: 6, height: 6, patternUnits: "userSpaceOnUse",
                patternTransform: `rotate(${angle})`,
            }, box(`${name}-ground`, 0, 0, 6, 6), box("stripe", 0, 0, 1.5, 6))));
}

/** The pixels that a drawing in a card has, so that its text need not shrink on a phone.
 * @param {number} most */
function roomFor(most) {
    const screen = document.documentElement.clientWidth;
    return Math.max(260, Math.min(most, screen - (screen <= NARROW ? 46 : 80)));
}

/** @param {number} low @param {number} high @param {number} from @param {number} to
 * @returns {Scale} */
function linear(low, high, from, to) {
    return value => from + (value - low) / (high - low) * (to - from);
}

/** At most `most` steps' worth of round values.
 * @param {number} low @param {number} high @param {number} most @param {number} leastStep */
function ticks(low, high, most, leastStep = 0) {
    const rough = Math.max((high - low) / most, leastStep);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find(factor => factor * power >= rough) || 10);
    const first = Math.ceil(low / step);
    return Array.from({length: Math.floor(high / step) - first + 1}, (_, i) => (first + i) * step);
}

/** Round times with their labels, all in one unit.
 * @param {number} low @param {number} high @param {number} most */
function timeTicks(low, high, most) {
    const [unit, size] = unitFor(Math.max(-low, high));
    return ticks(low, high, most).map(value => ({
        value, text: value ? `${Number((value / size).toPrecision(6))} ${unit}`.replace("-", "−") : "0",
    }));
}

/** Ranks to name along an axis, each at the middle of its own place.
 * @param {number} most */
function rankTicks(most) {
    return ticks(0, data.head.archive.processes - 1, most, 1)
        .map(rank => ({value: rank + 0.5, text: grouped(rank)}));
}

/** @param {[SVGElement, string][]} entries Each drawing fits 24 by 16. */
function legend(entries) {
    return html("ul", {class: "legend"}, ...entries.map(([drawing, text]) =>
        html("li", {}, svg("svg", {viewBox: "0 0 24 16", "aria-hidden": "true"}, drawing), text)));
}

/** The chart whose tooltip is up.
 * @type {Chart | null} */
let explaining = null;

/** A drawing whose parts explain themselves under the pointer, a finger or the arrow keys. */
class Chart {
    /** @param {number} width @param {number} height @param {string} description */
    constructor(width, height, description) {
        this.root = svg("svg", {
            class: "chart", viewBox: `0 0 ${width} ${height}`, tabindex: 0, role: "img",
            "aria-label": `${description}. The arrow keys read its parts.`,
        });
        /** @type {{node: Element, text: string, column: number}[]} */
        this.parts = [];
        this.current = -1;
        for (const name of /** @type {const} */ (["pointerover", "pointerdown"]))
            this.root.addEventListener(name, event => this.onPoint(event));
        // A finger leaves as soon as it is lifted, and its tooltip must stay.
        this.root.addEventListener("pointerleave", event => event.pointerType === "mouse" && this.hide());
        this.root.addEventListener("blur", () => this.hide());
        this.root.addEventListener("keydown", event => this.onKey(event));
    }

    /** A finger is too blunt for a thin arrow, so it gets the nearest part.
     * @param {PointerEvent} event */
    onPoint({target, pointerType, clientX: x, clientY: y}) {
        const hit = this.parts.findIndex(part => part.node.contains(/** @type {Node} */ (target)));
        if (hit >= 0 || pointerType === "mouse") return this.show(hit);
        const distances = this.parts.map(part => {
            const {left, right, top, bottom} = part.node.getBoundingClientRect();
            return Math.hypot(Math.max(left - x, x - right, 0), Math.max(top - y, y - bottom, 0));
        });
        this.show(distances.indexOf(Math.min(...distances)));
    }

    hide() {
        if (explaining === this) this.show(-1);
    }

    /** @param {Child[]} nodes */
    draw(...nodes) {
        fill(this.root, {}, nodes);
    }

    /** @param {Element} node @param {Child[]} lines @param {number} column For the up and down keys. */
    explain(node, lines, column = 0) {
        this.root.append(node);
        this.parts.push({node, text: lines.filter(Boolean).join("\n"), column});
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const all = this.parts.map((_, index) => index), at = this.current;
        const column = all.filter(index => at < 0 || this.parts[index].column === this.parts[at].column);
        /** @type {Record<string, number | undefined>} */
        const targets = {
            ArrowRight: all[at + 1], ArrowLeft: all[at - 1], Home: all[0], End: all[all.length - 1],
            ArrowDown: column[column.indexOf(at) + 1], ArrowUp: column[column.indexOf(at) - 1], Escape: -1,
        };
        if (!(event.key in targets)) return;
        event.preventDefault();
        const target = targets[event.key];
        if (target !== undefined) this.show(target);
    }

    /** @param {number} index Of a part, or -1 for none. */
    show(index) {
        const tooltip = /** @type {HTMLElement} */ (document.getElementById("tooltip"));
        if (explaining && explaining !== this) explaining.hide();
        explaining = index < 0 ? null : this;
        if (this.current >= 0) this.parts[this.current].node.classList.remove("current");
        this.current = index;
        tooltip.hidden = index < 0;
        if (index < 0) return;
        const {node, text} = this.parts[index];
        node.classList.add("current");
        tooltip.textContent = text;
        tooltip.style.left = "0";
        const place = node.getBoundingClientRect(), {offsetWidth, offsetHeight} = tooltip;
        const left = Math.min(place.left + (place.width - offsetWidth) / 2,
            document.documentElement.clientWidth - offsetWidth - 8);
        const top = place.top > offsetHeight + 16 ? place.top - offsetHeight - 8 : place.bottom + 8;
        tooltip.style.left = `${scrollX + Math.max(left, 8)}px`;
        tooltip.style.top = `${scrollY + top}px`;
    }
}

document.addEventListener("pointerdown", event => {
    if (explaining && !explaining.root.contains(/** @type {Node} */ (event.target))) explaining.hide();
});

/** A figure that is drawn again when the screen's width changes, as when a phone is turned.
 * @param {() => Element} draw */
function fitted(draw) {
    let figure = draw(), room = roomFor(Infinity);
    addEventListener("resize", () => {
        if (room === roomFor(Infinity)) return;
        if (explaining) explaining.hide();
        const old = figure;
        room = roomFor(Infinity);
        old.replaceWith(figure = draw());
    });
    return figure;
}
