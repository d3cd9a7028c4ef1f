// Looks for a text as an object, as a number and in the names of zones.

import { Refusal, ask } from "./api.js";
import { duration, element, key, link, longTable, note } from "./parts.js";
import { placedZones, zoneTable } from "./zones.js";

/** @typedef {import("./api.js").Entry} Entry */

/**
 * @param {string} op
 * @param {{zone?: string, object?: string, number?: number}} fields
 * @returns {Promise<Entry[]>} one or none
 */
async function look(op, fields) {
    try {
        return [{ zone: fields.zone, ...await ask(op, fields) }];
    } catch (error) {
        const misses = ["not_found", "out_of_range", "unknown_zone"];
        if (error instanceof Refusal && misses.includes(error.error)) {
            return [];
        }
        throw error;
    }
}

/** @param {URLSearchParams} place */
export async function searchView(place) {
    const text = place.get("find") ?? "";
    const within = place.get("zone");
    const all = await placedZones();
    const zones = all.filter(({ zone }) => !within || zone.name === within);
    const near = zones.filter(({ zone, address }) => zone.available && !address);
    const isNumber = /^\s*\d{1,10}\s*$/.test(text);
    const targets = [{ object: text }, ...isNumber ? [{ number: Number(text) }] : []];
    const lookups = near.flatMap(({ zone }) =>
        targets.map(target => look("lookup", { zone: zone.name, ...target })));
    // Only `find` reaches the zones of other nodes.
    if (!within && zones.some(one => one.address)) {
        lookups.push(look("find", { object: text }));
    }
    const found = new Map((await Promise.all(lookups)).flat()
        .filter(entry => zones.length === 1 || entry.state !== "free")
        .map(entry => [`${entry.zone} ${entry.number}`, entry]));
    const addresses = new Map(zones.map(({ zone, address }) => [zone.name, address]));
    const named = all.filter(({ zone }) => zone.name.includes(text));
    return [
        element("h1", "Search for ", key(text), within ? ` in ${within}` : ""),
        within ? element("p", link("Search all zones", { find: text })) : "",
        near.length === zones.length ? "" : note(`${zones.length - near.length} zones are on other`
            + " nodes or unavailable. They are not searched by number, and give at most one hit."),
        longTable(place, ["Zone", "Number#", "State", "Pool", "Object", "Owner", "Tag", "Age#"],
            [...found.values()], ({ zone = "", ...entry }) => [
                link(zone, { zone }, addresses.get(zone)), String(entry.number), entry.state,
                entry.pool, key(entry.object), key(entry.owner), key(entry.tag),
                entry.age_ms === undefined ? "" : duration(entry.age_ms)]),
        ...named.length > 0 ? [element("h2", "Zones by name"), zoneTable(place, named)] : [],
    ];
}
