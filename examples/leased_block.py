"""Takes a block of numbers under a lease, over WebSocket. Usage: leased_block.py [HOST:PORT]"""

import asyncio
import json
import sys
import time
from typing import Any

from websockets.client import connect

OWNER = "python-1"
TTL_MS = 30_000
# The numbers are trusted for a little less than the ttl, as clocks drift.
TRUST_SECONDS = 0.9 * TTL_MS / 1000


def now() -> float:
    """This clock goes on while the machine is suspended."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Holder:
    """One lease, and the numbers that may be used under it until `deadline`."""

    def __init__(self, hub: Any) -> None:
        self.hub = hub
        self.lease = 0
        self.revision = 0
        self.deadline = 0.0
        # For each number, the seq of the reply that gave it.
        self.given: dict[int, int] = {}

    async def ask(self, op: str, **fields: object) -> Any:
        await self.hub.send(json.dumps({"op": op, "zone": "world", **fields}))
        reply = json.loads(await self.hub.recv())
        if not reply["ok"]:
            sys.exit(f"{op}: {reply['message']}")
        return reply

    async def begin(self) -> None:
        sent = now()
        reply = await self.ask("lease", owner=OWNER, ttl_ms=TTL_MS)
        self.lease, self.revision = reply["lease"], reply["revision"]
        self.deadline = sent + TRUST_SECONDS

    async def take(self, op: str, **fields: object) -> list[int]:
        reply = await self.ask(op, lease=self.lease, **fields)
        self.given.update(dict.fromkeys(reply["numbers"], reply["seq"]))
        return list(reply["numbers"])

    async def release(self, number: int) -> None:
        await self.ask("unregister", lease=self.lease, number=number, if_seq=self.given.pop(number))

    async def renew(self) -> None:
        """Call it about three times in each ttl."""
        sent = now()
        revision = (await self.ask("renew", lease=self.lease))["revision"]
        # Someone else has changed the lease, and may have taken a number by force. The renewal
        # counts only once that number is out of use.
        if revision != self.revision:
            await self.drop_what_is_gone()
            self.revision = revision
        self.deadline = sent + TRUST_SECONDS

    async def drop_what_is_gone(self) -> None:
        # One page is enough for this block. A larger holder follows the reply's `cursor`.
        entries = (await self.ask("list", owner=OWNER))["entries"]
        since = {entry["number"]: entry["since"] for entry in entries}
        for number, seq in list(self.given.items()):
            if number not in since or since[number] > seq:
                del self.given[number]
                print("number", number, "is gone")

    def may_use(self, number: int) -> bool:
        return number in self.given and now() < self.deadline


async def main(address: str) -> None:
    async with connect(f"ws://{address}/v1/ws") as hub:
        # If this process dies, its numbers come back when the lease runs out.
        holder = Holder(hub)
        await holder.begin()
        block = await holder.take("reserve", pool="generic", count=8)

        # The numbers can be used at once. Binding tells the server which object has which.
        shots = [{"object": f"shot-{index}", "number": block[index]} for index in range(3)]
        await holder.take("register", objects=shots, reclaim=True)
        await holder.release(block[0])

        # This plays the operator, who takes a number away.
        await holder.ask("unregister", object="shot-1", force=True)
        await holder.renew()
        print("still in use:", [number for number in block[:3] if holder.may_use(number)])

        print("gave back", (await holder.ask("revoke", lease=holder.lease))["released"], "numbers")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:7400"))
