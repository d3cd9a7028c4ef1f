// One zone, or one of its pools.

import { ask } from "./api.js";
import { map, oldest, owners, readHoldings } from "./holdings.js";
import { count, element, link, longTable } from "./parts.js";
import { bar, fullestFirst, legend, percent, remember, trend } from "./pools.js";

/** @param {URLSearchParams} place @param {import("./api.js").Zone} zone */
function poolTable(place, zone) {
    const headings =
        ["Pool", "Fill", "Full#", "Registered#", "Reserved#", "Cooling#", "Free#", "Trend", ""];
    return longTable(place, headings, fullestFirst(zone), ([name, pool]) => {
        const troubles = [pool.suspended && "suspended", pool.waiting && `${pool.waiting} waiting`];
        return [link(name, { zone: zone.name, pool: name }), bar(pool), percent(pool),
            ...[pool.registered, pool.reserved, pool.cooling, pool.free].map(count),
            trend(zone.name, name), element("span.alarm", troubles.filter(Boolean).join(", "))];
    });
}

/** @param {URLSearchParams} place */
export async function zoneView(place) {
    /** @type {import("./api.js").Zone} */
    const zone = await ask("zone", { zone: place.get("zone") });
    remember(zone);
    const pool = place.get("pool");
    const holdings = await readHoldings(zone.name, pool);
    const within = pool ? ` in ${pool}` : "";
    return [
        element("h1", ...pool ? [link(zone.name, { zone: zone.name }), ` / ${pool}`] : [zone.name]),
        element("p.quiet", "Choose a pool to see who holds it.", legend()),
        poolTable(place, zone),
        element("h2", `Held numbers${within}`),
        holdings.cursor === undefined ? "" : element("p.alarm", "The map, the owners and the oldest"
            + ` holdings cover only the lowest ${count(holdings.entries.length)} held numbers.`
            + " Hatched cells of the map may hold more."),
        ...map(zone, holdings),
        element("div.columns",
            element("section.owners", element("h2", `Owners${within}`),
                owners(place, zone, holdings.entries)),
            element("section.oldest", element("h2", `Oldest holdings${within}`),
                oldest(holdings.entries))),
    ];
}
