// Shows the view that the URL's fragment names, and keeps it fresh.

import { Refusal, useToken } from "./api.js";
import { element, link } from "./parts.js";
import { searchView } from "./search.js";
import { actorsView, nodesView } from "./system.js";
import { zoneView } from "./zone.js";
import { zonesView } from "./zones.js";

const SHORTEST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 30000;

const [view, trouble, updated, signIn, search] = ["view", "trouble", "updated", "sign-in", "search"]
    .map(id => /** @type {HTMLElement} */ (document.getElementById(id)));
const [token, sought] = ["token", "sought"]
    .map(id => /** @type {HTMLInputElement} */ (document.getElementById(id)));

let latestTurn = 0;
let timer = 0;

function currentPlace() {
    return new URLSearchParams(location.hash.slice(1));
}

/** @param {URLSearchParams} place @returns {Promise<(Node | string)[]>} */
async function build(place) {
    const chosen = place.has("find") ? searchView
        : place.has("zone") ? zoneView
        : place.get("view") === "actors" ? actorsView
        : place.get("view") === "nodes" ? nodesView : zonesView;
    try {
        return await chosen(place);
    } catch (error) {
        if (error instanceof Refusal && error.error === "moved") {
            return [element("p", "This zone is on ",
                link(error.address ?? "", Object.fromEntries(place), error.address), ".")];
        }
        throw error;
    }
}

/**
 * Leaves alone what is being copied, and keeps the keyboard's place.
 * @param {(Node | string)[]} content
 */
function show(content) {
    const selection = getSelection();
    if (selection && !selection.isCollapsed && view.contains(selection.anchorNode)) {
        updated.textContent = "Paused while text is selected";
        return;
    }
    const focused = view.querySelector("a:focus")?.getAttribute("href");
    view.textContent = "";
    view.append(...content);
    [...view.querySelectorAll("a")].find(one => one.getAttribute("href") === focused)
        ?.focus({ preventScroll: true });
    updated.textContent = `Updated ${new Date().toLocaleTimeString()}`;
}

/** @param {unknown} [error] */
function report(error) {
    const refusal = error instanceof Refusal ? error.error : "";
    const needsToken = refusal === "unauthorized";
    signIn.hidden = !needsToken && refusal !== "forbidden";
    trouble.hidden = !error || (needsToken && !sessionStorage.token);
    trouble.textContent = needsToken ? "The server does not know that token."
        : `Cannot update: ${error instanceof Error ? error.message : ""}.`;
    view.classList.toggle("stale", Boolean(error));
    if (!signIn.hidden) {
        view.textContent = "";
        token.focus();
    }
}

async function refresh() {
    clearTimeout(timer);
    const turn = ++latestTurn;
    const start = performance.now();
    const { content, error } = await build(currentPlace()).then(
        built => ({ content: built, error: undefined }),
        failure => ({ content: undefined, error: failure }));
    if (turn !== latestTurn) {
        return;
    }
    if (content) {
        show(content);
    }
    report(error);
    planRefresh(performance.now() - start);
}

/**
 * A view that takes long is asked for less often, and one that nobody sees not at all.
 * @param {number} tookMs
 */
function planRefresh(tookMs) {
    if (signIn.hidden && !document.hidden) {
        const pause = Math.max(SHORTEST_PAUSE_MS, 5 * tookMs);
        timer = setTimeout(refresh, Math.min(pause, LONGEST_PAUSE_MS));
    }
}

function begin() {
    view.textContent = "";
    refresh();
}

signIn.addEventListener("submit", event => {
    event.preventDefault();
    useToken(token.value.trim());
    token.value = "";
    begin();
});
search.addEventListener("submit", event => {
    event.preventDefault();
    const zone = currentPlace().get("zone");
    location.hash = String(new URLSearchParams({
        ...zone && { zone }, ...sought.value && { find: sought.value },
    }));
});
addEventListener("hashchange", begin);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
begin();
