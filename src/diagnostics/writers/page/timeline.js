// A finding's timeline: a lane for each rank, calls as bars, and messages as arrows.
"use strict";

const TIMELINE = {width: 1040, right: 24, top: 10, lane: 46, least: 150, axis: 42, letter: 7.5};

/** @param {TraceEvent | null} a @param {TraceEvent | null} b */
function isSame(a, b) {
    return Boolean(a && b && a.location === b.location && a.event === b.event);
}

/** @param {Stroke} stroke */
function endsOf(stroke) {
    return /** @type {TraceEvent[]} */ ([stroke.from, stroke.to].filter(Boolean));
}

/** @param {Stroke} stroke @param {Step[]} steps */
function touches(stroke, steps) {
    return steps.some(step => isSame(step, stroke.from) || isSame(step, stroke.to));
}

/** A rank has one lane, unless the steps lie on several of its threads.
 * @param {Finding} finding */
function lanesOf(finding) {
    return [...finding.lanes].sort((a, b) => a.rank - b.rank).flatMap(({rank, gaps}) => {
        const own = finding.steps.filter(step => step.rank === rank);
        const threads = [...new Set(own.map(step => step.location))];
        const name = own.length ? who(own[0]) : `${RANK} ${rank}`;
        return threads.length < 2 ? [{rank, gaps, name, location: ""}]
            : threads.map((location, index) =>
                ({rank, gaps, name: `${name}, thread ${String.fromCharCode(65 + index)}`, location}));
    });
}

/** The story in full, and as much around it as leaves the story large enough to read.
 * @param {TraceEvent[]} story @param {TraceEvent[]} others */
function windowOf(story, others) {
    const times = story.map(event => event.time);
    const low = Math.min(...times), high = Math.max(...times), span = high - low;
    const around = [...story, ...others].flatMap(event => [event.entered, event.time]);
    const distances = [...new Set(around)].map(time => Math.max(low - time, time - high))
        .filter(distance => distance > 0).sort((a, b) => a - b);
    const reach = Math.max(0.5 * span, Math.min(distances[Math.min(distances.length - 1, 7)] || 0,
        4 * span || Infinity));
    const near = around.filter(time => time >= low - reach && time <= high + reach);
    const begin = Math.min(...near), end = Math.max(...near);
    const margin = (end - begin) * 0.05 || 1e-6;
    return [begin - margin, end + margin];
}

/** @param {string} style @param {number} x1 @param {number} y1 @param {number} x2
 * @param {number} y2 @param {number} short How far before its target it stops. */
function arrow(style, x1, y1, x2, y2, short = 0) {
    const angle = Math.atan2(y2 - y1, x2 - x1);
    const x = x2 - short * Math.cos(angle), y = y2 - short * Math.sin(angle);
    return svg("g", {class: `arrow ${style}`}, line("reach", x1, y1, x, y), line("shaft", x1, y1, x, y),
        shape("tip", "head", x, y, 9, angle * 180 / Math.PI));
}

/** @param {boolean} isCulprit @param {number} x @param {number} y @param {string} text
 * @param {number} size */
function stepMark(isCulprit, x, y, text, size = 10) {
    return svg("g", {class: isCulprit ? "step culprit" : "step"},
        isCulprit ? shape("", "diamond", x, y, size * 1.25) : shape("", "circle", x, y, size),
        caption("middle", x, y, text));
}

class Timeline {
    /** @param {Finding} finding */
    constructor(finding) {
        this.finding = finding;
        this.lanes = lanesOf(finding);
        this.pitch = Math.max(TIMELINE.lane, Math.min(TIMELINE.least / this.lanes.length, 75));
        this.steps = finding.steps.filter(step => step.event);
        this.stuck = this.steps.filter(step => step.never_returned);
        this.strokes = finding.strokes.filter(stroke => endsOf(stroke).every(end => this.y(end)));
        const own = this.strokes.filter(stroke => touches(stroke, this.steps));
        this.faults = own.reduce((bits, stroke) => bits | stroke.faults, 0);
        const [begin, end] = windowOf([...this.steps, ...own.flatMap(endsOf)], this.strokes.flatMap(endsOf));
        this.begin = begin;
        // A call that never returned runs on to the right edge.
        this.end = end + (this.stuck.length ? 0.8 * (end - begin) : 0);
        const width = roomFor(TIMELINE.width);
        this.left = 12 + TIMELINE.letter * Math.max(...this.lanes.map(lane => lane.name.length));
        this.right = width - TIMELINE.right;
        this.bottom = TIMELINE.top + this.pitch * this.lanes.length + 6;
        this.chart = new Chart(width, this.bottom + TIMELINE.axis,
            `Timeline of ${this.lanes.map(lane => lane.name).join(", ")}`);
        /** What the legend has to explain.
         * @type {Map<string, SVGElement>} */
        this.keys = new Map();
    }

    /** @param {number} time */
    x(time) {
        const inside = Math.min(Math.max(time, this.begin), this.end);
        return linear(this.begin, this.end, this.left, this.right)(inside);
    }

    /** The middle of its lane, or 0 where it has none.
     * @param {{rank: number, location?: string}} event */
    y({rank, location}) {
        const index = this.lanes.findIndex(lane =>
            lane.rank === rank && (!lane.location || !location || lane.location === location));
        return index < 0 ? 0 : TIMELINE.top + this.pitch * (index + 0.5);
    }

    /** Where its label goes: -1 above the first lane, and 1 below the others.
     * @param {Step} step */
    outward(step) {
        return this.y(step) === this.y(this.lanes[0]) ? -1 : 1;
    }

    /** @param {TraceEvent} event */
    shows(event) {
        return event.time >= this.begin && event.time <= this.end;
    }

    /** @param {Stroke} stroke */
    isOwn(stroke) {
        // Where such a step's message really went is beside the point, and would hide the link.
        if (this.links().some(([step]) => touches(stroke, [step])))
            return endsOf(stroke).every(end => this.steps.some(step => isSame(step, end)));
        // A later cycle's example is only its first step, which would confuse this one.
        return touches(stroke, this.finding.is_cycle ? this.steps : [...this.steps, ...this.finding.examples]);
    }

    /** A label for each lane, or two where there is room, on the side that the step's message leaves free. */
    remarks() {
        return this.lanes.flatMap(lane => {
            const own = this.steps.filter(step => this.y(step) === this.y(lane) && step.label)
                .sort((a, b) => Number(b.culprit) - Number(a.culprit));
            return own.slice(0, this.lanes.length > 2 && lane !== this.lanes[0] ? 1 : 2).map((step, i) => {
                const stroke = this.strokes.find(each => touches(each, [step]));
                const other = stroke && endsOf(stroke).find(end => !isSame(end, step));
                const text = String(step.label);
                return {step, text, side: i ? -this.outward(step) : this.outward(step),
                    isLeft: !step.never_returned && (other ? other.time > step.time : step.kind === "send"),
                    share: Math.min((TIMELINE.letter * text.length + 20) / (this.right - this.left), 0.4)};
            });
        });
    }

    makeRoomForRemarks() {
        for (const {step, isLeft, share} of this.remarks()) {
            if (isLeft) this.begin = Math.min(this.begin, (step.time - share * this.end) / (1 - share));
            else this.end = Math.max(this.end, (step.time - share * this.begin) / (1 - share));
        }
    }

    drawLanes() {
        const {chart, left, right, bottom} = this;
        for (const {value, text} of timeTicks(this.begin, this.end, (right - left) / 80))
            chart.draw(line("grid", this.x(value), TIMELINE.top, this.x(value), bottom),
                caption("middle faint", this.x(value), bottom + 12, text));
        chart.draw(caption("middle faint", right / 2 + TIMELINE.right, bottom + 32,
            `0 is ${this.finding.origin.toFixed(6)} s into the run, as recorded`));
        for (const lane of this.lanes) {
            const y = this.y(lane);
            chart.draw(line("lane", left, y, right, y), caption("lane-name end", left - 10, y, lane.name));
            for (const [from, to] of lane.gaps.map(gap => gap.map(time => this.x(time)))) {
                if (from >= to) continue;
                chart.explain(box("gap", from, y - 11, to - from, 22), [`${lane.name} recorded nothing here`]);
                this.keys.set("not recorded", box("gap", 2, 2, 20, 12));
            }
        }
    }

    /** @param {TraceEvent} event */
    drawCall(event) {
        const name = event.call || event.kind;
        if (event.entered > this.end || event.time < this.begin || name === "other") return;
        const from = this.x(event.entered), width = Math.max(this.x(event.time) - from, 3);
        const style = event.kind === "collective" ? "call together" : "call", y = this.y(event);
        const fits = width > TIMELINE.letter * name.length + 40;
        this.chart.explain(
            svg("g", {}, box(style, from, y - 7, width, 14),
                fits && caption("middle call-name", from + width / 2, y, name)),
            [`${name} on ${who(event)}`,
                `event ${grouped(event.event)}, ${duration(event.time - event.entered)} into its call`]);
        this.keys.set(event.kind === "collective" ? "collective" : "MPI call",
            box(style, 2, 3, 20, 10));
    }

    /** @param {TraceEvent} event */
    drawStuckCall(event) {
        if (event.entered > this.end) return;
        const name = event.call || "the call", from = this.x(event.entered), y = this.y(event);
        /** @param {number} left @param {number} right @param {number} middle */
        const bar = (left, right, middle) => svg("g", {class: "stuck"},
            box("", left, middle - 7, right - left, 14), shape("", "onward", right, middle, 7));
        // The marks of the lane's steps may all stand at the bar's start.
        const x = from + 24 * Math.max(this.steps.filter(step => this.y(step) === y).length, 1) - 6;
        const text = [`${name} never returned`, name].find(each => x + TIMELINE.letter * each.length < this.right);
        this.chart.explain(fill(bar(from, this.right, y), {}, [text && caption("call-name", x, y, text)]),
            [`${name} on ${who(event)}`, "It never returned."]);
        this.keys.set("call that never returned", bar(0, 15, 8));
    }

    /** An arrow to the rank that a step waits for, or whose window it reaches.
     * @param {Step} step @param {number} x @param {string} meaning */
    drawPointer(step, x, meaning) {
        const y = this.y(step), target = step.peer === null ? 0 : this.y({rank: step.peer});
        if (!target || target === y) return;
        this.chart.explain(arrow("own loose", x, y + 7 * Math.sign(target - y), x, target, 8),
            [`${who(step)} ${meaning} ${RANK} ${step.peer}`]);
        this.keys.set(meaning, arrow("own loose", 0, 8, 23, 8));
    }

    /** A message whose other end is missing leans toward its peer, and stops at a cross.
     * @param {TraceEvent} event @param {number} peer @param {string} style @param {Child[]} lines */
    drawLoose(event, peer, style, lines) {
        if ([...this.links().flat(), ...this.stuck].some(step => isSame(step, event))) return;
        const x = this.x(event.time), y = this.y(event), target = this.y({rank: peer});
        const endX = x + (event.kind === "send" ? 26 : -26);
        const endY = !target || target === y ? y - 20 : target - 9 * Math.sign(target - y);
        this.chart.explain(svg("g", {class: `arrow loose ${style}`}, line("reach", x, y, endX, endY),
            line("shaft", x, y, endX, endY), shape("tip", "cross", endX, endY, 5.5)), lines);
        this.keys.set("other end not in the trace", svg("g", {class: "arrow loose own"},
            line("shaft", 0, 8, 18, 8), shape("tip", "cross", 18, 8, 5)));
    }

    /** @param {Stroke} stroke */
    drawMessage(stroke) {
        const {from, to} = stroke, [known] = endsOf(stroke);
        if (known.kind === "collective" || !endsOf(stroke).every(end => this.shows(end))) return;
        const style = this.isOwn(stroke) ? "own" : stroke.faults & this.faults ? "alike" : "other";
        const peer = `${RANK} ${stroke.peer}`;
        const lines = [
            `${from ? who(from) : peer} → ${to ? who(to) : peer}`,
            `tag ${stroke.tag}, ${counted(stroke.bytes, "byte")}`,
            from && to &&
                `received ${duration(to.time - from.time)} ${to.time < from.time ? "before" : "after"} it is sent`,
            ...FAULTS.filter(fault => stroke.faults >> fault.layer & 1).map(fault => fault.name),
        ];
        if (!from || !to) return this.drawLoose(known, stroke.peer, style, lines);
        const short = this.steps.some(step => isSame(step, to)) ? 12 : 6;
        this.chart.explain(
            arrow(style, this.x(from.time), this.y(from), this.x(to.time), this.y(to), short), lines);
        const names = {own: "message of this finding", alike: "same fault", other: "other message"};
        this.keys.set(names[style], arrow(style, 0, 8, 23, 8));
    }

    /** Steps that are close together are moved apart, and a pin keeps their true place. */
    drawSteps() {
        /** @type {Map<number, number>} */
        const taken = new Map();
        for (const step of [...this.steps].sort((a, b) => a.time - b.time)) {
            const y = this.y(step), own = this.x(step.time), x = Math.max(own, (taken.get(y) || 0) + 24);
            taken.set(y, x);
            const number = String(this.finding.steps.indexOf(step) + 1);
            if (x > own)
                this.chart.draw(svg("path", {class: "pin", d: `M${own} ${y}v${-17 * this.outward(step)}H${x}V${y}`}));
            this.chart.explain(stepMark(step.culprit, x, y, number),
                [`${who(step)}: ${step.action}`, step.label, `at ${step.seconds.toFixed(9)} s`]);
            this.keys.set(step.culprit ? "the culprit" : "related event", stepMark(step.culprit, 12, 8, "", 6));
        }
        for (const remark of this.remarks()) this.drawRemark(remark);
    }

    /** A label that does not fit on its side takes the other. The table below has it in any case.
     * @param {{step: Step, text: string, isLeft: boolean, side: number}} remark */
    drawRemark({step, text, isLeft, side}) {
        const x = this.x(step.time), width = TIMELINE.letter * text.length + 10;
        const goesLeft = [isLeft, !isLeft]
            .find(left => left ? x - width >= 0 : x + width <= this.right + TIMELINE.right);
        if (goesLeft === undefined) return;
        this.chart.draw(caption(`remark ${step.culprit ? "culprit" : ""} ${goesLeft ? "end" : ""}`,
            x + (goesLeft ? -10 : 10), this.y(step) + 19 * side, text));
    }

    /** In a short story, the steps on other lanes that no message joins to its culprit, such as two
     * calls of one collective, or the send that a wildcard could have got. */
    links() {
        const {steps, finding} = this, culprits = steps.filter(step => step.culprit);
        const centre = culprits.find(step => !step.never_returned) || culprits[0] || steps[0];
        if (steps.length > 4 || finding.is_cycle || finding.rule === "damaged-archive") return [];
        return steps.filter(step => this.y(step) !== this.y(centre) && !step.never_returned &&
            !this.strokes.some(stroke => touches(stroke, [step]) && touches(stroke, [centre])))
            .map(step => [step, centre]);
    }

    drawLinks() {
        for (const [a, b] of this.links()) {
            this.chart.draw(line("link", this.x(a.time), this.y(a), this.x(b.time), this.y(b)));
            this.keys.set("belong together", line("link", 0, 8, 24, 8));
        }
    }

    drawCalls() {
        /** One call may complete several messages.
         * @param {TraceEvent} event */
        const keyOf = event => `${event.location} ${event.entered}`;
        const calls = new Map([...this.strokes.flatMap(endsOf), ...this.steps].map(event => [keyOf(event), event]));
        for (const call of calls.values())
            if (call.never_returned) this.drawStuckCall(call);
            else this.drawCall(call);
    }

    draw() {
        this.makeRoomForRemarks();
        this.drawLanes();
        this.drawCalls();
        const ownLast = [...this.strokes].sort((a, b) => Number(this.isOwn(a)) - Number(this.isOwn(b)));
        for (const stroke of ownLast) this.drawMessage(stroke);
        this.drawLinks();
        this.stuck.forEach((step, i) => this.drawPointer(step, this.right - 6 - 10 * i, "waits for"));
        for (const step of this.steps.filter(each => each.kind === "one-sided" && !each.never_returned))
            this.drawPointer(step, this.x(step.time), "accesses the window of");
        this.drawSteps();
        return html("figure", {class: "timeline"}, this.chart.root,
            legend([...this.keys].reverse().map(([text, drawing]) => [drawing, text])));
    }
}
