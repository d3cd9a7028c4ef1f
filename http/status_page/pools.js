// A pool's fill, and its trend over what this page has seen.

import { count, duration, element } from "./parts.js";

/** @typedef {import("./api.js").Pool} Pool */

const STATES = /** @type {const} */ (["registered", "reserved", "cooling"]);
const TREND_MS = 5 * 60 * 1000;
const MOST_SAMPLES = 60;

/** @type {Map<string, Map<string, {time: number, free: number}[]>>} by zone and pool */
const samples = new Map();

/**
 * The share that cannot be drawn now.
 * @param {Pool} pool
 */
export function fullness(pool) {
    return pool.size === 0 ? 0 : 1 - pool.free / pool.size;
}

/** @param {import("./api.js").Zone} zone @returns {[string, Pool][]} */
export function fullestFirst(zone) {
    return Object.entries(zone.pools ?? {}).sort((a, b) => fullness(b[1]) - fullness(a[1]));
}

/** @param {Pool} pool */
export function percent(pool) {
    // Rounded down, so that 100% means that nothing is free.
    const whole = pool.size === 0 ? 0 : Math.floor(100 * (pool.size - pool.free) / pool.size);
    return element(whole >= 90 ? "span.alarm" : "span", `${whole}%`);
}

/** @param {Pool} pool */
export function bar(pool) {
    return element("div.bar", ...STATES.map(state => {
        const part = element(`div.${state}`);
        part.style.width = `${100 * pool[state] / (pool.size || 1)}%`;
        part.title = `${count(pool[state])} ${state}`;
        return part;
    }));
}

export function legend() {
    return element("span.legend",
        ...[...STATES, "free"].flatMap(state => [element(`span.${state}`), state]));
}

/** @param {import("./api.js").Zone} zone */
export function remember(zone) {
    const time = performance.now();
    const earlier = samples.get(zone.name);
    samples.set(zone.name, new Map(Object.entries(zone.pools ?? {}).map(([name, pool]) => {
        const kept = (earlier?.get(name) ?? []).filter(sample => sample.time > time - TREND_MS);
        // The last is always the newest, and stays only if it is far enough from the one before.
        const [before, last] = kept.slice(-2);
        if (last && last.time - before.time < TREND_MS / MOST_SAMPLES) {
            kept.pop();
        }
        return [name, [...kept, { time, free: pool.free }]];
    })));
}

/** @param {import("./api.js").Zone[]} zones all that there are */
export function rememberOnly(zones) {
    const names = new Set(zones.map(zone => zone.name));
    [...samples.keys()].filter(name => !names.has(name)).forEach(name => samples.delete(name));
    zones.forEach(remember);
}

/** @param {{time: number, free: number}[]} seen at least two */
function sparkline(seen) {
    const namespace = "http://www.w3.org/2000/svg";
    const most = Math.max(...seen.map(sample => sample.free));
    const height = most - Math.min(...seen.map(sample => sample.free));
    const width = seen[seen.length - 1].time - seen[0].time || 1;
    const line = document.createElementNS(namespace, "polyline");
    line.setAttribute("points", seen.map(({ time, free }) =>
        `${60 * (time - seen[0].time) / width},${height ? 15 - 14 * (most - free) / height : 8}`)
        .join(" "));
    const picture = document.createElementNS(namespace, "svg");
    picture.append(line);
    return picture;
}

/** @param {string} zone @param {string} pool */
export function trend(zone, pool) {
    const seen = samples.get(zone)?.get(pool) ?? [];
    const [first, last] = [seen[0], seen[seen.length - 1]];
    if (seen.length < 2 || last.time - first.time < 1000) {
        return element("span.quiet", "measuring");
    }
    const perMs = (first.free - last.free) / (last.time - first.time);
    const perMinute = Number((perMs * 60000).toPrecision(2));
    const rate = perMinute === 0 ? "steady" : `${perMinute > 0 ? "+" : ""}${count(perMinute)}/min`;
    const shown = element("span.trend", sparkline(seen), rate);
    if (perMs > 0 && last.free > 0) {
        const left = last.free / perMs;
        shown.append(", ", element(left < 3600000 ? "span.alarm" : "span",
            `full in ${duration(left)}`));
    }
    return shown;
}
