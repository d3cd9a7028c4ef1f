// The public API: operations over one WebSocket, and the two pages that only REST has.

/**
 * @typedef {{size: number, registered: number, reserved: number, cooling: number, free: number,
 *            waiting: number, suspended: boolean}} Pool
 * @typedef {{owner: string, expires_in_ms: number, held: number}} Lease
 * @typedef {{name: string, available?: boolean, seq: number, min: number, max: number,
 *            pools?: Record<string, Pool>, lease_count: number, leases: Lease[]}} Zone
 * @typedef {{state: string, number: number, pool: string, zone?: string, since?: number,
 *            age_ms?: number, object?: string, owner?: string, tag?: string}} Entry
 * @typedef {{name: string, address: string, serving: boolean, zones: string[]}} Member
 * @typedef {{node?: string, nodes: Member[], ownerless_zones: string[]}} Cluster
 */

const PATIENCE_MS = 20000;

export class Refusal extends Error {
    /** @param {{error: string, message: string, address?: string}} reply */
    constructor(reply) {
        super(reply.message);
        this.error = reply.error;
        this.address = reply.address;
    }
}

/** @param {any} reply */
function accept(reply) {
    if (!reply.ok) {
        throw new Refusal(reply);
    }
    return reply;
}

/** A socket that has said hello. Replies come in the order of the requests. */
class Line {
    constructor() {
        /** @type {{resolve: (reply: any) => void, reject: (error: Error) => void}[]} */
        this.awaited = [];
        this.timer = 0;
        this.socket = new WebSocket(new URL("v1/ws", location.href).href.replace("http", "ws"));
        this.socket.onclose = () => this.close();
        this.socket.onmessage = message => {
            this.awaited.shift()?.resolve(JSON.parse(message.data));
            this.watchForSilence();
        };
        this.greeted = this.nextReply().then(accept);
        this.socket.onopen = () =>
            this.socket.send(JSON.stringify({ op: "hello", token: sessionStorage.token }));
    }

    /** @param {object} request */
    async ask(request) {
        await this.greeted;
        this.socket.send(JSON.stringify(request));
        return accept(await this.nextReply());
    }

    /** @returns {Promise<any>} */
    nextReply() {
        return new Promise((resolve, reject) => {
            if (this.awaited.push({ resolve, reject }) === 1) {
                this.watchForSilence();
            }
        });
    }

    watchForSilence() {
        clearTimeout(this.timer);
        if (this.awaited.length > 0) {
            this.timer = setTimeout(() => this.close(), PATIENCE_MS);
        }
    }

    close() {
        this.socket.close();
        this.awaited.splice(0).forEach(one => one.reject(new Error("the server does not answer")));
    }
}

/** @type {Line | undefined} */
let line;

/**
 * The token is kept until the tab closes.
 * @param {string} token
 */
export function useToken(token) {
    sessionStorage.token = token;
    line?.close();
}

/** @param {string} op @param {object} fields @returns {Promise<any>} */
export function ask(op, fields = {}) {
    if (!line || line.socket.readyState > WebSocket.OPEN) {
        line = new Line();
    }
    return line.ask({ op, ...fields });
}

/** @param {string} path @returns {Promise<any>} */
export async function get(path) {
    // A header is sent a byte for each character, and a token may be any UTF-8.
    const token = String.fromCharCode(...new TextEncoder().encode(sessionStorage.token));
    const patience = new AbortController();
    setTimeout(() => patience.abort(), PATIENCE_MS);
    const response = await fetch(path, {
        headers: token ? { Authorization: `Bearer ${token}` } : {},
        signal: patience.signal,
    });
    return accept(await response.json());
}
