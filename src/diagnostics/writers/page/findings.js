// The list of findings, and what is gone since the baseline.
"use strict";

const OPEN_AT_FIRST = 5;
const SIGNS = {error: "✕", warning: "!", note: "•"};

/** Names are set as code. Their backquotes stay, since a name may hold one too.
 * @param {string} text */
function prose(text) {
    return text.split(/(`[^`]*`)/).map((part, i) => i % 2 ? html("code", {}, part) : part);
}

/** A command gets a line of its own, without the backquotes, so that it can be pasted.
 * @param {string} text */
function advice(text) {
    return text.split(/`(tracecheck [^`]*)`\.? ?/).flatMap((part, i) =>
        i % 2 ? [html("code", {class: "command"}, part)] : prose(part));
}

/** @param {Finding} finding */
function stepTable(finding) {
    /** @param {Step} step @param {Child} mark */
    const row = (step, mark) => html("tr", {}, html("td", {}, mark),
        html("th", {scope: "row"}, who(step)),
        html("td", {class: "when"}, step.event > 0 && `${step.seconds.toFixed(6)} s`),
        html("td", {class: "what"}, ...prose(step.action),
            step.source && html("span", {class: "faint"}, ` at ${step.source}`)),
        html("td", {class: mark && step.culprit ? "what culprit" : "what"}, step.label));
    /** @param {string} text */
    const remark = text => html("tr", {}, html("td"), html("td", {colspan: 4, class: "what faint"}, text));
    const unseen = finding.step_count - finding.steps.length;
    return html("table", {class: "steps"},
        ...finding.steps.map((step, i) =>
            row(step, svg("svg", {viewBox: "0 0 26 26"}, stepMark(step.culprit, 13, 13, String(i + 1))))),
        unseen > 0 && remark(`and ${counted(unseen, "more step")}${finding.is_cycle ? " around the cycle" : ""}`),
        finding.examples.length > 0 && remark("It also happens here:"),
        ...finding.examples.map(step => row(step, null)));
}

/** @param {Finding} finding */
function factList({place, communicator, unnamed, note, help, ranks, rule, blame, cause, fingerprint}) {
    /** @type {[string, Child[] | false | null | ""][]} */
    const facts = [
        ["Why", note && prose(capitalized(note))],
        ["What to do", advice(capitalized(help))],
        ["Where", place && place.phrase && prose(capitalized(place.phrase))],
        ["Call path", place && place.call_path.length > 1 && [html("code", {}, place.call_path.join(" › "))]],
        // The ranks that see early records need not be those whose clocks the headline names.
        ["Concerns", ranks && blame !== "clocks" && [capitalized(ranksName(ranks)),
            communicator && communicator.name && " on ",
            communicator && communicator.name && html("code", {}, communicator.name)]],
        ["Communicator", unnamed && prose(capitalized(unnamed))],
        ["More", [html("code", {}, `tracecheck --explain ${rule}`), html("span", {class: "faint"},
            cause && ` · cause: ${cause}`, blame && ` · blame: ${blame}`, ` · fingerprint: ${fingerprint}`)]],
    ];
    return html("dl", {}, ...facts.flatMap(([name, text]) =>
        text ? [html("dt", {}, name), html("dd", {}, ...text)] : []));
}

/** Its body is drawn when it is first opened.
 * @param {Finding} finding @param {number} index */
function findingCard(finding, index) {
    const card = /** @type {HTMLDetailsElement} */ (
        html("details", {class: `card finding ${finding.severity}`, id: `finding-${index + 1}`},
            html("summary", {},
                html("span", {class: "level"}, `${SIGNS[finding.severity]} ${finding.severity}`),
                html("span", {class: "message"}, ...prose(capitalized(finding.message))),
                finding.baselined && html("span", {class: "chip"}, "in the baseline"),
                finding.fails && html("span", {class: "chip fails"}, "fails the check"),
                html("code", {class: "rule"}, finding.rule))));
    const drawBody = () => {
        if (!card.open || card.children.length > 1) return;
        card.append(html("div", {class: "body"},
            finding.steps.some(step => step.event) && fitted(() => new Timeline(finding).draw()),
            finding.steps.length > 0 && stepTable(finding), factList(finding)));
    };
    // Beside a real finding, a note is worth one line.
    card.open = index < OPEN_AT_FIRST && !finding.baselined && !isClockNoise(finding) &&
        (finding.severity !== "note" || data.findings.every(each => each.severity === "note"));
    card.addEventListener("toggle", drawBody);
    drawBody();
    return card;
}

/** @param {HTMLDetailsElement[]} cards @param {HTMLElement} noMatch */
function findingTools(cards, noMatch) {
    const filter = /** @type {HTMLInputElement} */ (
        html("input", {type: "search", placeholder: "Filter", "aria-label": "Filter the findings"}));
    filter.addEventListener("input", () => {
        data.findings.forEach(({severity, rule, message, place}, i) => {
            const text = [severity, rule, message, ...place ? [place.phrase, ...place.call_path] : []].join(" ");
            cards[i].hidden = !text.toLowerCase().includes(filter.value.toLowerCase());
        });
        noMatch.hidden = cards.some(card => !card.hidden);
        noMatch.textContent = `None of these ${grouped(cards.length)} findings has “${filter.value}” ` +
            "in its level, rule, headline or place.";
    });
    return html("div", {class: "tools"}, filter, ...["Open all", "Close all"].map((text, closes) => {
        const button = html("button", {type: "button"}, text);
        button.addEventListener("click", () => cards.forEach(card => card.open = !closes));
        return button;
    }));
}

function findingsSection() {
    const cards = data.findings.map(findingCard), rest = Object.entries(data.rest);
    const noMatch = html("p", {class: "card empty", id: "no-match", role: "status", hidden: ""});
    return cards.length > 0 && html("section", {id: "findings"},
        html("div", {class: "heading"}, html("h2", {}, "Findings"),
            cards.length > 3 && findingTools(cards, noMatch)),
        ...cards, noMatch,
        rest.length > 0 && html("p", {class: "card", id: "rest"}, "Not shown, to keep this file small: ",
            rest.map(([rule, count]) => `${grouped(count)} more of ${rule}`).join(", "),
            ". The JSON report has them all."));
}

function goneSection() {
    const unseen = data.head.gone_count - data.gone.length;
    return data.gone.length > 0 && html("section", {id: "gone"}, html("h2", {}, "Gone since the baseline"),
        html("ul", {class: "card"},
            ...data.gone.map(({rule, message}) =>
                html("li", {}, html("code", {}, rule), " ", ...prose(message))),
            unseen > 0 && html("li", {}, `and ${grouped(unseen)} more`)));
}
