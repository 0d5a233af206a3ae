// The report's data, and its numbers and ranks as people read them.
"use strict";

/** @type {PageData} */
const data = JSON.parse(String(/** @type {Element} */ (document.getElementById("data")).textContent));

const RANK = data.head.ranks_known ? "rank" : "process";
const RANKS = data.head.ranks_known ? "ranks" : "processes";

/** @param {number} number */
function grouped(number) {
    return number.toLocaleString("en-US");
}

/** @param {number} count @param {string} one @param {string} several */
function counted(count, one, several = `${one}s`) {
    return `${grouped(count)} ${count === 1 ? one : several}`;
}

/** The unit that suits a time, and its size in seconds.
 * @param {number} seconds @returns {[string, number]} */
function unitFor(seconds) {
    /** @type {[string, number][]} */
    const units = [["s", 1], ["ms", 1e-3], ["us", 1e-6], ["ns", 1e-9]];
    // What rounds to 1000 of one unit is 1 of the next.
    return units.find(([, size]) => Math.abs(seconds) >= 0.9995 * size) || units[seconds ? 3 : 0];
}

/** @param {number} seconds */
function duration(seconds) {
    const [name, size] = unitFor(seconds);
    const value = Math.abs(seconds) / size;
    return `${value < 1000 ? Number(value.toPrecision(3)) : Math.round(value)} ${name}`;
}

/** @param {number} part @param {number} whole */
function percent(part, whole) {
    const share = whole ? 100 * part / whole : 0;
    return share > 0 && share < 1 ? "under 1%" : share > 99 && share < 100 ? "over 99%" : `${Math.round(share)}%`;
}

/** "rank 3", or "ranks 8–15".
 * @param {number} bin @param {number} width */
function binName(bin, width) {
    const first = bin * width, last = Math.min(first + width, data.head.archive.processes) - 1;
    return first === last ? `${RANK} ${first}` : `${RANKS} ${first}–${last}`;
}

/** "rank 2", or "ranks 0-3, 7".
 * @param {string} list */
function ranksName(list) {
    return `${/[,-]/.test(list) ? RANKS : RANK} ${list.replace(/,/g, ", ")}`;
}

/** Every healthy trace may have such a note.
 * @param {Finding} finding */
function isClockNoise(finding) {
    return finding.severity === "note" && finding.blame === "clocks" && areClocksHealthy();
}

function areClocksHealthy() {
    return data.charts.clocks.worst <= data.charts.clocks.tolerance;
}

/** @param {TraceEvent} event */
function who(event) {
    return data.head.ranks_known ? `rank ${event.rank}` : `location ${event.location}`;
}

/** A name at the start, such as `shmem_put`, stays as it is.
 * @param {string} text */
function capitalized(text) {
    return text.replace(/^[a-z](?=[a-z]*([ ,:]|$))/, letter => letter.toUpperCase());
}
