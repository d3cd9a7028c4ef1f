// Who holds a zone's numbers, where, and since when.

import { ask } from "./api.js";
import { count, duration, element, key, longTable, note, table } from "./parts.js";

/** @typedef {import("./api.js").Entry} Entry */
/** @typedef {import("./api.js").Zone} Zone */
/** @typedef {{entries: Entry[], cursor?: number}} Holdings */

/** Bounds what an open page costs the server, however large the zone. */
const MOST_READ = 100000;
const MAP_CELLS = 512;
const OLDEST_SHOWN = 10;

/**
 * With a cursor, there are more than it read.
 * @param {string} zone @param {string | null} pool @returns {Promise<Holdings>}
 */
export async function readHoldings(zone, pool) {
    /** @type {Holdings} */
    const read = { entries: [] };
    do {
        /** @type {Holdings} */
        const page = await ask("list", { zone, pool, cursor: read.cursor });
        read.entries.push(...page.entries);
        read.cursor = page.cursor;
    } while (read.cursor !== undefined && read.entries.length < MOST_READ);
    return read;
}

/** @param {Zone} zone @param {Holdings} holdings */
export function map(zone, { entries, cursor }) {
    const size = zone.max - zone.min + 1;
    const step = Math.ceil(size / MAP_CELLS);
    const cells = Array.from({ length: Math.ceil(size / step) },
        () => ({ held: 0, reserved: 0, pools: new Set() }));
    // The zone may have been made anew with another range since its figures were read.
    for (const entry of entries.filter(({ number }) => number >= zone.min && number <= zone.max)) {
        const cell = cells[Math.floor((entry.number - zone.min) / step)];
        cell.held += 1;
        cell.reserved += Number(entry.state === "reserved");
        cell.pools.add(entry.pool);
    }
    const lastRead = cursor === undefined ? Infinity : entries[entries.length - 1].number;
    const drawn = cells.map(({ held, reserved, pools }, index) => {
        const first = zone.min + index * step;
        const last = Math.min(first + step - 1, zone.max);
        const cell = element(last > lastRead ? "div.unread" : "div");
        cell.title = `${first} to ${last}: ${last > lastRead ? "at least " : ""}${count(held)} held`
            + (held > 0 ? ` in ${[...pools].join(", ")}` : "");
        if (held > 0) {
            const level = element(2 * reserved > held ? "div.reserved" : "div.registered");
            level.style.height = `${100 * held / (last - first + 1)}%`;
            cell.append(level);
        }
        return cell;
    });
    return [element("div.map", ...drawn),
        note(`${zone.min} to ${zone.max} in rows, ${count(step)} to a cell.`)];
}

/** @param {URLSearchParams} place @param {Zone} zone @param {Entry[]} entries */
export function owners(place, zone, entries) {
    const leases = new Map(zone.leases.map(lease => [lease.owner, lease]));
    /** @type {Map<string | undefined, {held: number, oldest: number}>} */
    const tallies = new Map();
    if (!place.has("pool")) {
        leases.forEach((_, owner) => tallies.set(owner, { held: 0, oldest: 0 }));
    }
    for (const { owner, age_ms = 0 } of entries) {
        const { held, oldest } = tallies.get(owner) ?? { held: 0, oldest: 0 };
        tallies.set(owner, { held: held + 1, oldest: Math.max(oldest, age_ms) });
    }
    const ranked = [...tallies].sort((a, b) => b[1].held - a[1].held);
    return longTable(place, ["Owner", "Holds#", "Oldest#", "Lease ends in#"], ranked,
        ([owner, { held, oldest }]) => {
            const lease = leases.get(owner ?? "");
            return [owner ? key(owner) : element("em.quiet", "no lease"), count(held),
                held > 0 ? duration(oldest) : "", lease ? duration(lease.expires_in_ms) : ""];
        });
}

/** @param {Entry[]} entries */
export function oldest(entries) {
    const first = [...entries].sort((a, b) => (a.since ?? 0) - (b.since ?? 0));
    return table(["Number#", "Object", "Owner", "Tag", "Age#"],
        first.slice(0, OLDEST_SHOWN).map(entry => [String(entry.number),
            entry.object ? key(entry.object) : element("em.quiet", "reserved"),
            key(entry.owner), key(entry.tag), duration(entry.age_ms ?? 0)]));
}
