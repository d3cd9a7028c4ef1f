// Gives the objects of one match their numbers, over REST. Usage: node match.js [HOST:PORT]
"use strict";

const zone = `http://${process.argv[2] || "127.0.0.1:7400"}/v1/zones/world`;

/**
 * @param {string} path
 * @param {object} [fields] With these it is a POST.
 */
async function ask(path, fields) {
    const response = await fetch(
        zone + path, fields && { method: "POST", body: JSON.stringify(fields) });
    const reply = await response.json();
    if (!reply.ok) {
        throw new Error(`${reply.error}: ${reply.message}`);
    }
    return reply;
}

async function main() {
    const tag = "match-1";

    // A bundle gets all its numbers or none, and a repeat of it gets the same ones.
    const { numbers, seq } = await ask("/register", { objects: ["jeep", "jeep-gun"], tag });
    console.log(`the jeep has number ${numbers[0]}`);
    console.log(`number ${numbers[1]} is ${(await ask(`/numbers/${numbers[1]}`)).object}`);

    // The guard is the seq of the reply that gave the number. If anyone has registered the gun
    // since, it is theirs, and this is refused as stale.
    await ask("/unregister", { object: "jeep-gun", if_seq: seq });

    // When the match ends, its tag finds all that it left. The list's seq spares whatever is
    // registered after it, as by the next match of this name.
    const left = await ask(`/numbers?tag=${tag}`);
    const { released } = await ask("/sweep", { tag, if_seq: left.seq });
    console.log(`swept ${released} of ${left.entries.length} objects`);
}

main().catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
});
