"""Leases and cooldowns never end early.

Each lower bound counts from before a request was sent to after a reply came, so that a busy machine
cannot fail it.
"""

import asyncio
import os
import signal
import time
from datetime import datetime, timezone

from harness import ServerTest, unless_sanitized, until

ONE_NUMBER = "[zones.world]\nmax = 1\ncooldown_ms = 2000\n"


async def first_draw(client, **fields):
    """Registers until that succeeds, and returns the time."""
    async def draws():
        error = await client.error("register", object="heir", **fields)
        assert error in (None, "exhausted"), error
        return error is None
    await until(draws)
    return time.monotonic()


async def lease_holding(client, owner, ttl_ms, **fields):
    lease = (await client.ok("lease", owner=owner, ttl_ms=ttl_ms))["lease"]
    await client.ok("register", object=f"{owner}'s tank", lease=lease, **fields)
    return lease


async def only_left(client, key):
    return list(await client.holdings()) == [key]


class ClocksTest(ServerTest):
    async def test_a_cooldown_lasts_through_a_kill_and_a_clean_restart(self):
        client = await self.serve(ONE_NUMBER)
        await client.ok("register", object="heir")
        for ending in (signal.SIGKILL, signal.SIGTERM):
            released = time.monotonic()
            await client.ok("unregister", object="heir")
            await self.server.restart(ending)
            client = await self.connect()
            self.assertGreaterEqual(await first_draw(client) - released, 2)

    async def test_a_frozen_server_ends_the_lease_of_a_silent_owner_only(self):
        client = await self.serve("server.threads = 2\n[zones.world]")
        # Connections go to both threads, so one of the two is not on the zone's.
        owners = {name: await self.connect() for name in ("first", "second")}
        leases = {name: await lease_holding(owners[name], name, 5000) for name in owners}
        await lease_holding(client, "silent", 5000)

        self.server.process.send_signal(signal.SIGSTOP)
        renewals = []
        for _ in range(15):
            renewals += [await owners[name].send("renew", lease=leases[name]) for name in owners]
            await asyncio.sleep(1)
        self.server.process.send_signal(signal.SIGCONT)

        self.assertEqual({reply.get("error") for reply in await asyncio.gather(*renewals)}, {None})

        async def silent_one_has_ended():
            for name in owners:
                await owners[name].ok("renew", lease=leases[name])
            return len(await client.holdings()) < 3
        await until(silent_one_has_ended)
        self.assertEqual(set(await client.holdings()), {"first's tank", "second's tank"})

    async def test_a_restart_keeps_a_live_owners_lease_and_still_ends_a_dead_ones(self):
        client = await self.serve()
        lease = await lease_holding(client, "live", 5000)
        await lease_holding(client, "dead", 5000)
        await self.server.stop(signal.SIGKILL)
        await asyncio.sleep(5.5)
        started = time.monotonic()
        client = await self.serve()

        async def dead_one_has_ended():
            await client.ok("renew", lease=lease)
            return await only_left(client, "live's tank")
        await until(dead_one_has_ended)
        self.assertGreaterEqual(time.monotonic() - started, 5)

    async def test_a_paused_owner_wakes_powerless_and_its_block_was_kept_from_others(self):
        paused = await self.serve("templates.tiny = { max = 4, cooldown_ms = 500 }")
        other = await self.connect()
        for zone, takeover in (("expired", None), ("taken-over", "keep")):
            paused.zone = other.zone = zone
            await other.ok("create_zone", template="tiny",
                           pools={"generic": {"when_cooling": "reuse-oldest"}})
            leased = time.monotonic()
            lease = (await paused.ok("lease", owner="shard", ttl_ms=3000))["lease"]
            block = await paused.ok("reserve", lease=lease, pool="generic", count=4)
            if takeover:
                await other.ok("lease", owner="shard", takeover=takeover)

            self.assertGreaterEqual(await first_draw(other) - leased, 3.5)
            number = (await other.holdings())["heir"]
            self.assertIn(number, block["numbers"])
            for op, fields in (("register", {"object": "ghost", "number": number}),
                               ("unregister", {"number": number, "if_seq": 1000}), ("renew", {})):
                self.assertEqual(await paused.error(op, lease=lease, **fields), "lease_expired")
            self.assertEqual(await other.holdings(), {"heir": number})

    async def step_wall_clock(self, hours):
        (self.folder / "next-offset").write_text(f"{hours:+}h\n")
        (self.folder / "next-offset").replace(self.folder / "offset")
        if self.server.process:
            line = await self.server.reload(self.server.config.read_text())
            logged = datetime.strptime(line[:19], "%Y-%m-%dT%H:%M:%S").replace(tzinfo=timezone.utc)
            self.assertEqual(round((logged.timestamp() - time.time()) / 3600), hours)

    @unless_sanitized
    async def test_steps_of_the_wall_clock_neither_shorten_nor_stall_leases_and_cooldowns(self):
        library = os.environ.get("FAKETIME_LIBRARY", "")
        self.assertTrue(os.path.isfile(library), "this test needs libfaketime")
        faked = {"LD_PRELOAD": library, "FAKETIME_TIMESTAMP_FILE": str(self.folder / "offset"),
                 "FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        await self.step_wall_clock(0)
        client = await self.serve("[zones.world]\nmax = 2\npools.cooled.ranges = [[1, 1]]\n"
                                  "pools.cooled.cooldown_ms = 2000\npools.generic.cooldown_ms = 0",
                                  **faked)
        for hours, restarts in ((1, False), (0, False), (1, True)):
            await client.ok("register", object="heir", pool="cooled")
            started = time.monotonic()
            await client.ok("unregister", object="heir")
            await lease_holding(client, "shard", 2000)
            await self.step_wall_clock(hours)
            if restarts:
                await self.server.stop(signal.SIGKILL)
                client = await self.serve(**faked)

            async def lease_end():
                async def has_ended():
                    return "shard's tank" not in await client.holdings()
                await until(has_ended)
                return time.monotonic()
            ends = await asyncio.gather(first_draw(client, pool="cooled"), lease_end())
            self.assertGreaterEqual(min(ends) - started, 2)
