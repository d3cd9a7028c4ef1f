"""Takes a block of numbers under a lease, over WebSocket. Usage: leased_block.py [HOST:PORT]"""

import asyncio
import json
import sys
from typing import Any

from websockets.client import connect


async def main(address: str) -> None:
    async with connect(f"ws://{address}/v1/ws") as hub:

        async def ask(op: str, **fields: object) -> Any:
            await hub.send(json.dumps({"op": op, "zone": "world", **fields}))
            reply = json.loads(await hub.recv())
            if not reply["ok"]:
                sys.exit(f"{op}: {reply['message']}")
            return reply

        # If this process dies, its numbers come back when the lease runs out. One that runs for
        # longer sends "renew" about three times in each ttl_ms.
        lease = (await ask("lease", owner="python-1", ttl_ms=30_000))["lease"]
        block = (await ask("reserve", lease=lease, pool="generic", count=8))["numbers"]

        # The numbers can be used at once. Binding tells the server which object has which.
        shots = [{"object": f"shot-{index}", "number": block.pop()} for index in range(3)]
        await ask("register", lease=lease, objects=shots)
        print("shot-0 has number", (await ask("lookup", object="shot-0"))["number"])

        print("gave back", (await ask("revoke", lease=lease))["released"], "numbers")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:7400"))
