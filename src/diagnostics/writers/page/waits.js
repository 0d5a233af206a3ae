// The answer of --waits, and its three tables as bars.
"use strict";

/** @typedef {{seconds: number, name: string, path: string, place: string | null, line: string | null,
 *     ranks: string, kind: string | null}} TimeRow */
/** @typedef {{seconds: number, rows: TimeRow[]}} TimeTable */
/** @typedef {{answer: string, caveats: string[], run: number, delays: TimeTable, waits: TimeTable,
 *     critical_path: TimeTable}} WaitTables */

/** @param {TimeRow} row @param {number} longest The seconds of a full bar. @param {number} whole */
function timeRow(row, longest, whole) {
    const bar = html("div", {class: `bar ${(row.kind || "").replace(" ", "-")}`});
    bar.style.width = `${100 * row.seconds / longest}%`;
    return html("li", {title: [row.path, row.place].filter(Boolean).join("\n")},
        html("div", {class: "figures"}, html("code", {}, row.name),
            html("span", {}, html("strong", {}, duration(row.seconds)), ` · ${percent(row.seconds, whole)}`)),
        html("div", {class: "track"}, bar),
        html("small", {class: "faint"}, [row.ranks, row.kind, row.line].filter(Boolean).join(" · ")));
}

/** Rows with under a hundredth of the table's time are only summed.
 * @param {string} id @param {string} title @param {string} meaning @param {TimeTable} table
 * @param {number} longest @param {number} whole */
function timeTable(id, title, meaning, table, longest, whole) {
    const rows = table.rows.filter((row, index) => !index || row.seconds >= table.seconds / 100);
    const rest = rows.reduce((left, row) => left - row.seconds, table.seconds);
    return rows.length > 0 && html("div", {id, class: "time-table"},
        html("h3", {}, title), html("p", {class: "faint"}, meaning),
        html("ol", {}, ...rows.map(row => timeRow(row, longest, whole))),
        rest > table.seconds / 1e6 && html("p", {class: "faint"}, `${duration(rest)} elsewhere`));
}

/** @param {WaitTables | null} tables */
function waitsSection(tables) {
    if (!tables) return null;
    const {answer, caveats, run, delays, waits, critical_path: path} = tables;
    // Causes and effects share a scale, since they divide the same time.
    const longest = Math.max(...[...delays.rows, ...waits.rows].map(row => row.seconds));
    return html("section", {id: "waits", class: "card"},
        html("h2", {}, ...prose(`${capitalized(answer)}.`)),
        html("div", {class: "time-tables"},
            timeTable("delays", "Work that makes others wait",
                `With all the waiting that it causes, also through other ${RANKS}.`, delays, longest, run),
            timeTable("waiting-calls", "Calls that wait",
                `${duration(waits.seconds)} in all, ${percent(waits.seconds, run)} of the time of all ${RANKS}.`,
                waits, longest, run),
            timeTable("critical-path", "The critical path",
                `The ${duration(path.seconds)} of work that decide the length of the run.`,
                path, path.seconds, path.seconds)),
        ...caveats.map(text => html("p", {class: "caveat faint"}, `${capitalized(text)}.`)));
}
