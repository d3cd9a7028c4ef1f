// What the views are built from. A string only ever becomes a text node.

/** @typedef {Node | string} Child */

const integers = new Intl.NumberFormat("en");

/** @param {string} tagAndClasses such as "p.quiet" @param {Child[]} children */
export function element(tagAndClasses, ...children) {
    const [tag, ...classes] = tagAndClasses.split(".");
    const made = document.createElement(tag);
    made.classList.add(...classes);
    children.forEach(child => made.append(child));
    return made;
}

/**
 * A client's text, which cannot turn the direction of what is around it.
 * @param {string} [text]
 */
export function key(text = "") {
    return element("bdi", text);
}

/** @param {string} text */
export function note(text) {
    return element("p.quiet", text);
}

/**
 * @param {Child} label
 * @param {Record<string, string>} place
 * @param {string} [address] of another node, whose page shows it
 */
export function link(label, place, address) {
    const made = element("a", label);
    const page = address ? `${location.protocol}//${address}/` : "";
    made.setAttribute("href", `${page}#${new URLSearchParams(place)}`);
    return made;
}

/**
 * A heading that ends in "#" is of figures.
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
    if (rows.length === 0) {
        return note("None.");
    }
    /** @param {string} tag @param {Child[]} cells */
    const row = (tag, cells) => element("tr", ...cells.map((cell, index) =>
        element(headings[index].endsWith("#") ? `${tag}.figure` : tag, cell)));
    const body = element("tbody");
    rows.forEach(cells => body.append(row("td", cells)));
    const head = element("thead", row("th", headings.map(heading => heading.replace("#", ""))));
    return element("table", head, body);
}

/** @param {number} value */
export function count(value) {
    return integers.format(value);
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
    const seconds = Math.floor(milliseconds / 1000);
    const minutes = Math.floor(seconds / 60);
    const hours = Math.floor(minutes / 60);
    if (hours >= 48) {
        return `${count(Math.floor(hours / 24))} days`;
    }
    if (hours > 0) {
        return `${hours} h ${minutes % 60} min`;
    }
    return minutes > 0 ? `${minutes} min` : `${seconds} s`;
}

/**
 * Shows the first hundred, unless the place asks for all.
 * @param {URLSearchParams} place
 * @param {string[]} headings
 * @param {Item[]} items
 * @param {(item: Item) => Child[]} cellsOf
 * @template Item
 */
export function longTable(place, headings, items, cellsOf) {
    const shown = place.has("all") ? items : items.slice(0, 100);
    const made = element("div", table(headings, shown.map(cellsOf)));
    if (shown.length < items.length) {
        const all = { ...Object.fromEntries(place), all: "" };
        made.append(element("p", link(`Show all ${count(items.length)}`, all)));
    }
    return made;
}
