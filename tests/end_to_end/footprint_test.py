"""Memory and disk follow what is held, not what has happened."""

import asyncio

from harness import MEBIBYTE, ServerTest, unless_sanitized

DUNGEON = """
[templates.dungeon]
pools.scenery = { ranges = [[1, 2000]], selector = "specific" }
pools.players = { ranges = [[2001, 3000]], selector = "random" }
pools.items = { ranges = [[3001, 9000]] }
sequences.loot = {}
"""


def cycles(rounds):
    for turn in rounds:
        keys = [f"projectile-{turn:08}-{index:08}" for index in range(500)]
        yield "register", {"objects": keys, "tag": f"volley-{turn}"}
        yield "unregister", {"objects": keys}


def dungeon_lives(indexes, ends):
    for index in indexes:
        zone = f"dungeon-{index}"
        yield "create_zone", {"zone": zone, "template": "dungeon"}
        yield "register", {"zone": zone, "pool": "players", "objects": list(range(20))}
        yield "next", {"zone": zone, "sequence": "loot"}
        if ends:
            yield "delete_zone", {"zone": zone, "force": True}


@unless_sanitized
class FootprintTest(ServerTest):
    async def in_steps(self, client, requests_for, indexes):
        """Keeps few requests in flight, since buffers grow with those."""
        for first in indexes[::10]:
            await client.all_ok(requests_for(range(first, first + 10)))

    async def test_a_million_cycles_on_1024_numbers_keep_memory_and_disk_flat(self):
        client = await self.serve("[zones.world]\nmax = 1024\n"
                                  "pools.generic.when_cooling = 'reuse-oldest'")
        await self.in_steps(client, cycles, range(500))
        memory, disk = self.server.memory_bytes(), self.server.disk_bytes()
        await self.in_steps(client, cycles, range(500, 2000))

        # The keys of those last cycles alone are 20 MiB.
        self.assertLess(self.server.memory_bytes() - memory, 4 * MEBIBYTE)
        self.assertLess(self.server.disk_bytes() - disk, 2 * MEBIBYTE)

    async def test_5000_zones_come_and_go_and_leave_only_a_few_bytes_on_disk(self):
        client = await self.serve(DUNGEON)

        def lives(indexes):
            return dungeon_lives(indexes, ends=True)

        def figures():
            actors = self.server.rest("GET", "/v1/actors")["actors"]
            self.server.metrics()
            return len(self.server.metrics()), len(actors), self.server.memory_bytes()

        await self.in_steps(client, lives, range(1000))
        series, actors, memory = figures()
        await self.in_steps(client, lives, range(1000, 5000))
        later_series, later_actors, later_memory = figures()

        self.assertEqual(later_series, series)
        self.assertLess(later_actors, actors + 100)
        self.assertLess(later_memory - memory, 3 * MEBIBYTE)
        await self.server.stop()
        self.assertLess(self.server.disk_bytes() / 5000, 200)

    async def test_1000_idle_zones_take_under_100_mb_and_next_to_no_cpu(self):
        client = await self.serve(DUNGEON)
        await client.all_ok(dungeon_lives(range(1000), ends=False))
        self.assertLess(self.server.memory_bytes(), 100e6)
        await self.server.restart()
        self.assertEqual(len(self.server.rest("GET", "/v1/zones")["zones"]), 1000)

        busy = self.server.cpu_seconds()
        await asyncio.sleep(3)
        self.assertLess(self.server.cpu_seconds() - busy, 0.05)
        self.assertLess(self.server.memory_bytes(), 100e6)
