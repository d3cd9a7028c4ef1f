// Every zone, the fullest first.

import { ask, get } from "./api.js";
import { count, element, link, longTable } from "./parts.js";
import { bar, fullestFirst, fullness, legend, percent, rememberOnly, trend } from "./pools.js";

/** @typedef {import("./api.js").Zone} Zone */
/** @typedef {{zone: Zone, node?: string, address?: string}} Placed */

/**
 * Only a zone on another node has an address.
 * @returns {Promise<Placed[]>}
 */
export async function placedZones() {
    /** @type {{zones: Zone[]}} */
    const { zones } = await ask("zones");
    /** @type {import("./api.js").Cluster} */
    const cluster = await get("v1/cluster");
    rememberOnly(zones);
    const homes = new Map(cluster.nodes.flatMap(node => node.zones.map(zone => [zone, node])));
    return zones.map(zone => {
        const home = homes.get(zone.name);
        const address = home?.name === cluster.node ? undefined : home?.address;
        return { zone, node: home?.name, address };
    });
}

/** @param {URLSearchParams} place @param {Placed[]} zones */
export function zoneTable(place, zones) {
    const hasNodes = zones.some(one => one.node);
    const ranked = zones.map(one => {
        const [fullest] = fullestFirst(one.zone);
        return { ...one, fullest, rank: fullest ? fullness(fullest[1]) : 2 };
    }).sort((a, b) => b.rank - a.rank);
    const headings = ["Zone", ...hasNodes ? ["Node"] : [],
        "Fullest pool", "Fill", "Full#", "Free#", "Trend", "Leases#"];
    return longTable(place, headings, ranked, ({ zone, node, address, fullest }) => {
        const first = [link(zone.name, { zone: zone.name }, address),
            ...hasNodes ? [node ?? ""] : []];
        if (!fullest) {
            return [...first, element("span.alarm", "unavailable")];
        }
        const [name, pool] = fullest;
        return [...first, link(name, { zone: zone.name, pool: name }, address), bar(pool),
            percent(pool), count(pool.free), trend(zone.name, name), count(zone.lease_count)];
    });
}

/** @param {URLSearchParams} place */
export async function zonesView(place) {
    const zones = await placedZones();
    return [
        element("h1", "Zones"),
        element("p.quiet", `${count(zones.length)} in all, the fullest first.`, legend()),
        zoneTable(place, zones),
    ];
}
