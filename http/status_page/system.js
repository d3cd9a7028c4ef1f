// This node's actors, and the nodes of its cluster.

import { get } from "./api.js";
import { count, element, key, link, longTable, note, table } from "./parts.js";

/**
 * @typedef {{path: string, state: string, mailbox: number, handled: number, restarts: number}}
 *     Actor
 */

/** @param {URLSearchParams} place */
export async function actorsView(place) {
    /** @type {{actors: Actor[]}} */
    const { actors } = await get("v1/actors");
    // With the lowest character for a slash, children sort straight after their parent.
    const tree = actors.map(actor => ({ ...actor, order: actor.path.split("/").join("\0") }))
        .sort((a, b) => (a.order < b.order ? -1 : 1));
    return [
        element("h1", "Actors"),
        longTable(place, ["Actor", "State", "Mailbox#", "Handled#", "Restarts#"], tree, actor => {
            const steps = actor.path.split("/").filter(Boolean);
            const name = key(steps[steps.length - 1] ?? "/");
            name.style.marginLeft = `${steps.length * 1.25}rem`;
            name.title = actor.path;
            return [name, actor.state,
                ...[actor.mailbox, actor.handled, actor.restarts].map(count)];
        }),
    ];
}

export async function nodesView() {
    /** @type {import("./api.js").Cluster} */
    const cluster = await get("v1/cluster");
    const ownerless = cluster.ownerless_zones.join(", ");
    const rows = cluster.nodes.map(node => [
        node.name === cluster.node ? `${node.name} (this one)` : link(node.name, {}, node.address),
        node.address, node.serving ? "serving" : "starting or stopping", count(node.zones.length)]);
    return [
        element("h1", "Nodes"),
        cluster.node ? table(["Node", "Address", "State", "Zones#"], rows)
            : note("This server runs alone."),
        ownerless && element("p.alarm", `Zones without an owner: ${ownerless}`),
    ];
}
