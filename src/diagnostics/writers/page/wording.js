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
    const units = [["s", 1], ["ms", 1e-3], ["µs", 1e-6], ["ns", 1e-9]];
    return units.find(([, size]) => Math.abs(seconds) >= size) || units[seconds ? 3 : 0];
}

/** @param {number} seconds */
function duration(seconds) {
    const [name, size] = unitFor(seconds);
    return `${Number((Math.abs(seconds) / size).toPrecision(3))} ${name}`;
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

/** @param {TraceEvent} event */
function who(event) {
    return data.head.ranks_known ? `rank ${event.rank}` : `location ${event.location}`;
}

/** A name at the start, such as `shmem_put`, stays as it is.
 * @param {string} text */
function capitalized(text) {
    return text.replace(/^[a-z](?=[a-z]*([ ,:]|$))/, letter => letter.toUpperCase());
}
