// The verdict and the totals, and the page put together.
"use strict";

const VERDICT_SIGNS = {pass: "✓", fail: "✕", error: "!", incomplete: "?"};

function hasOnlyClockNoise() {
    return !data.head.disabled_rules.length && data.findings.every(isClockNoise);
}

function cleanText() {
    const {complete, disabled_rules: disabled, not_applicable: skipped = []} = data.head;
    if (disabled.length) return "The rules that are on found nothing.";
    if (!complete) return "Nothing was found in the part that could be checked.";
    return skipped.length ? "Every rule that applies was checked, and nothing was found."
        : "Everything was checked, and nothing was found.";
}

function verdictText() {
    const {verdict, message, summary, failing_count: failing, baselined_count: known} = data.head;
    if (verdict === "error") return `Nothing was checked: ${message}`;
    const levels = ["error", "warning", "note"].filter(level => summary[`${level}s`])
        .map(level => counted(summary[`${level}s`], level)).join(", ");
    if (!levels) return cleanText();
    if (verdict === "pass" && hasOnlyClockNoise())
        return "No fault was found. A harmless note on the clocks is at the end.";
    return `${levels}${known ? ` (${grouped(known)} in the baseline)` : ""}. ` +
        (failing ? `${counted(failing, "finding fails", "findings fail")} the check.`
            : verdict === "pass" ? "Nothing fails the check." : "");
}

function banner() {
    const {verdict, complete, incomplete_rules: reasons, disabled_rules: disabled, summary} = data.head;
    const skipped = data.head.not_applicable || [];
    return html("section", {id: "verdict", class: `card ${verdict}`},
        html("span", {class: "sign", "aria-hidden": "true"}, VERDICT_SIGNS[verdict]),
        html("div", {}, html("h1", {}, capitalized(verdict)), html("p", {}, ...prose(verdictText())),
            !complete && verdict !== "error" && html("p", {id: "incomplete"},
                html("strong", {}, "Not everything could be checked, so faults may be hidden."),
                ` The reason: ${reasons.join(", ")}`,
                summary.unchecked ? `. ${counted(summary.unchecked, "record is", "records are")} unchecked.` : "."),
            disabled.length > 0 && html("p", {},
                `Turned off: ${disabled.join(", ")}. The totals and charts still count what that hides.`),
            skipped.length > 0 && html("p", {id: "not-applicable", class: "faint"},
                `Not applicable to this trace, so not checked: ${skipped.join(", ")}.`)));
}

function totals() {
    const {summary, complete, verdict} = data.head, some = verdict === "fail" ? "some" : "";
    const isHarmless = summary.early > 0 && !summary.length_mismatches && areClocksHealthy();
    /** @param {number} count @param {string} one @param {string} several @param {string} detail
     * @param {string} tone */
    const total = (count, one, several, detail, tone = some) =>
        html("div", {class: `card total ${count ? tone : complete ? "none" : "unsure"}`},
            html("strong", {}, grouped(count)), html("span", {}, count === 1 ? one : several),
            html("small", {}, count || complete ? detail : "in the part that could be checked"));
    return html("section", {id: "totals", "aria-label": "Totals"},
        total(summary.irregular, "irregular match", "irregular matches",
            isHarmless ? "harmless: the clocks differ a little"
                : `${grouped(summary.early)} early, ${grouped(summary.length_mismatches)} of unequal length`,
            isHarmless ? "" : some),
        total(summary.pending_sends + summary.pending_receives, "pending message", "pending messages",
            `${counted(summary.pending_sends, "send")}, ${counted(summary.pending_receives, "receive")}`),
        total(summary.range_violations, "range violation", "range violations", "times, ranks, tags, references"),
        html("div", {class: "card total"}, html("strong", {}, grouped(summary.matched)),
            html("span", {}, summary.matched === 1 ? "message matched" : "messages matched"),
            html("small", {}, `${grouped(summary.undetermined)} undetermined, `,
                `${grouped(summary.unchecked)} unchecked`)));
}

/** The page begins as the system prefers. */
function themeButton() {
    const button = html("button", {type: "button", id: "theme"}, "◐ Light or dark");
    let isDark = matchMedia("(prefers-color-scheme: dark)").matches;
    document.documentElement.classList.toggle("dark", isDark);
    button.addEventListener("click", () => {
        isDark = !isDark;
        document.documentElement.classList.toggle("dark", isDark);
    });
    return button;
}

function masthead() {
    const {archive, verdict, baseline} = data.head, unseen = data.head.label_count - data.labels.length;
    const facts = verdict === "error" ? [] : [archive.creator, counted(archive.processes, RANK, RANKS),
        counted(archive.events, "event"), duration(archive.seconds), baseline && `baseline ${baseline.path}`];
    return html("header", {}, html("div", {},
        html("p", {class: "path"}, html("span", {class: "faint"}, "tracecheck "), archive.path),
        html("p", {class: "faint"}, facts.filter(Boolean).join(" · ")),
        html("p", {id: "labels"}, ...data.labels.map(label => html("span", {class: "chip"}, label)),
            unseen > 0 && `and ${grouped(unseen)} more`)),
    themeButton());
}

function chartsSection() {
    /** @param {string} id @param {string} title @param {Element} figure */
    const panel = (id, title, figure) => html("section", {class: "card", id}, html("h2", {}, title), figure);
    const clocks = fitted(clockFigure), height = clocks.querySelector(".chart") ? 230 : 330;
    return html("div", {id: "charts"}, panel("matrix", "Who sends to whom", fitted(matrixFigure)),
        html("div", {}, panel("time", "Where the time goes", fitted(() => timeFigure(height))),
            panel("clocks", "Clock offsets", clocks)));
}

/** Healthy clocks are no reason to scroll past a finding. */
function resultSections() {
    const findings = findingsSection(), isLast = hasOnlyClockNoise();
    return [waitsSection(data.waits), totals(), !isLast && findings, goneSection(), chartsSection(),
        isLast && findings];
}

function showReport() {
    const {verdict, archive, tool} = data.head;
    document.title = `${capitalized(verdict)}: ${archive.path} – tracecheck`;
    const results = verdict === "error" ? [] : resultSections();
    /** @type {Element} */ (document.getElementById("report")).replaceWith(
        html("main", {id: "report"}, patterns(), masthead(), banner(), ...results,
            html("footer", {class: "faint"}, `tracecheck ${tool.version}`,
                results.length > 0 && " · Point at a chart or tap it for details, or use Tab and the arrow keys.")));
}

showReport();
