"""Kills and a full disk lose nothing acknowledged. KILL_ROUNDS sets the number of kills."""

import asyncio
import itertools
import os
import random
import resource
import signal

from harness import ServerTest, until

# The lowest number is reused at once, so a lost change soon shows as a number held twice.
CHURN = """
server = { threads = 2, snapshot_bytes = 4096 }
[zones.world]
max = 4000000000
cooldown_ms = 0
pools.generic.selector = "lowest"
sequences.item = {}
"""
BUNDLE = 8


class Player:
    """Registers and releases bundles on one connection, and remembers what it was told."""

    def __init__(self, name):
        self.keys = (f"{name}-{index}" for index in itertools.count())
        self.held = {}
        self.doubtful = []
        self.seqs = []
        self.values = []

    async def play(self, client):
        """Goes on until a request fails."""
        while True:
            if len(self.held) > 100 * BUNDLE:
                self.doubtful = list(itertools.islice(self.held, BUNDLE))
                op = "unregister"
            else:
                self.doubtful = list(itertools.islice(self.keys, BUNDLE))
                op = "register"
            futures = [await client.send(op, objects=self.doubtful),
                       await client.send("next", sequence="item")]
            changed, issued = await asyncio.gather(*futures)
            if changed and changed["ok"]:
                self.settle(dict(zip(self.doubtful, changed.get("numbers", []))))
                self.seqs.append(changed["seq"])
            if issued and issued["ok"]:
                self.values.append(issued["first"])
                self.seqs.append(issued["seq"])
            errors = {reply.get("error") if reply else "unavailable" for reply in (changed, issued)}
            assert errors <= {None, "unavailable"}, (changed, issued)
            if "unavailable" in errors:
                return

    def settle(self, stored):
        """Takes the outcome of the last bundle from `stored`."""
        found = {key: stored[key] for key in self.doubtful if key in stored}
        assert len(found) in (0, BUNDLE), f"a bundle was applied in part: {found}"
        for key in self.doubtful:
            if key in found:
                self.held.setdefault(key, found[key])
            else:
                self.held.pop(key, None)
        self.doubtful = []


class FaultsTest(ServerTest):
    async def asyncSetUp(self):
        await super().asyncSetUp()
        self.players = [Player(name) for name in "abcdefgh"]

    async def start_load(self, changes):
        """Returns the running load, once it has made so many changes."""
        def made():
            return sum(len(player.seqs) for player in self.players)
        goal = made() + changes
        load = asyncio.gather(*[player.play(await self.connect()) for player in self.players])
        await until(lambda: made() >= goal or load.done())
        self.assertFalse(load.done(), load)
        return load

    async def check_all_is_kept(self):
        stored = await (await self.connect()).holdings()
        for player in self.players:
            player.settle(stored)
        self.assertEqual(stored, {key: number for player in self.players
                                  for key, number in player.held.items()})
        seqs = [seq for player in self.players for seq in player.seqs]
        values = [value for player in self.players for value in player.values]
        for issued in (seqs, values):
            self.assertEqual(len(set(issued)), len(issued))

    async def test_kills_under_load_and_during_recovery_lose_and_double_nothing(self):
        await self.serve(CHURN)
        chance = random.Random(1)
        for _ in range(int(os.environ.get("KILL_ROUNDS", 15))):
            load = await self.start_load(chance.randrange(1000))
            await self.server.stop(signal.SIGKILL)
            await load
            self.server.launch()
            await asyncio.sleep(chance.uniform(0, 0.03))
            await self.server.restart(signal.SIGKILL)
            await self.check_all_is_kept()

    async def test_a_full_disk_makes_the_server_unready_until_there_is_room_again(self):
        await self.serve(CHURN)
        pid = self.server.process.pid
        room = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        for _ in range(2):
            load = await self.start_load(500)
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, room[1]))
            await load
            await until(lambda: not self.server.is_ready())
            self.assertEqual(self.server.fetch("GET", "/healthz")[0], 200)
            refused = self.server.rest("POST", "/v1/zones/world/register", object="refused")
            self.assertEqual(refused.get("error"), "unavailable")

            resource.prlimit(pid, resource.RLIMIT_FSIZE, room)
            await until(self.server.is_ready)
            await self.check_all_is_kept()
        await self.server.restart(signal.SIGKILL)
        await self.check_all_is_kept()
