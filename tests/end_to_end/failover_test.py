"""Three nodes on one PostgreSQL, under load, while nodes, wires and the database fail."""

import asyncio
import signal
import time

from cluster_harness import ZONES, ClusterTest
from harness import until
from postgres import url_of


class Failover(ClusterTest):
    async def test_the_zones_of_a_killed_node_move_with_their_leases(self):
        a, b, c = nodes = await self.start_cluster()
        spare = next(zone for zone, home in (await self.settled(nodes)).items() if home == "a")
        client = await self.client_of(a, spare)
        lease = (await client.ok("lease", owner="game", ttl_ms=60000))["lease"]
        await client.ok("reserve", lease=lease, count=5)
        await self.start_load([zone for zone in ZONES if zone != spare])
        await a.stop(signal.SIGKILL)
        await self.all_zones_serve(after="kill -9")
        heir = {"b": b, "c": c}[(await self.settled([b, c]))[spare]]
        self.assertEqual((await (await self.client_of(heir, spare)).ok("revoke", lease=lease))
                         ["released"], 5)
        await self.finish_load()

    async def test_a_node_that_was_away_answers_nothing_from_old_memory(self):
        wire = await self.add_wire()
        a, b, c = nodes = await self.start_cluster(wire.url)
        zone = next(zone for zone, home in (await self.settled(nodes)).items() if home == "a")
        await self.start_load([other for other in ZONES if other != zone])
        for absence in ("a freeze", "a cut wire", "a freeze in the middle of a transaction"):
            old = await self.client_of(a, zone)
            lease = (await old.ok("lease", owner=absence, ttl_ms=60000))["lease"]
            await old.ok("register", object=absence, lease=lease)
            if absence == "a cut wire":
                wire.flowing.clear()
            else:
                if absence != "a freeze":
                    wire.trap = (b"doomed", "stall")
                    await old.send("register", object="doomed")
                    await until(lambda: not wire.flowing.is_set())
                a.process.send_signal(signal.SIGSTOP)
            await self.all_zones_serve(after=absence)
            heir = {"b": b, "c": c}[(await self.settled([b, c]))[zone]]
            await (await self.client_of(heir, zone)).ok("revoke", lease=lease)

            stale = [await old.send("lookup", object=absence), await old.send("renew", lease=lease),
                     await old.send("register", object="from the past", lease=lease)]
            a.process.send_signal(signal.SIGCONT)
            wire.flowing.set()
            self.assertEqual([reply["ok"] for reply in await asyncio.gather(*stale)], [False] * 3)
            await self.settled(nodes)
            self.assertEqual(await old.holdings(), {})
            await self.all_zones_serve()
        await self.finish_load()

    async def test_a_commit_whose_reply_is_lost_is_found_again(self):
        wire = await self.add_wire()
        await self.start_cluster(wire.url, wire.url, wire.url)
        await self.start_load()
        for zone in ZONES[:6]:
            wire.trap = (f"{zone}-".encode(), "lose reply")
            await until(lambda: not wire.trap)
            await self.all_zones_serve()
        await self.finish_load()

    async def test_the_nodes_outlive_a_crash_of_the_database(self):
        nodes = await self.start_cluster()
        await self.start_load()
        await asyncio.to_thread(self.database.crash)
        await until(lambda: not any(node.is_ready() for node in nodes))
        await asyncio.to_thread(self.database.start)
        await self.all_zones_serve(after="a crash of the database")
        await until(lambda: all(node.is_ready() for node in nodes))
        await self.finish_load()

    async def test_time_goes_on_through_a_crash_of_the_database_and_then_of_the_node(self):
        node = self.add_node("a")
        await node.start()

        def left():
            return node.rest("POST", "/v1/zones/cave/register", object="b").get("retry_after_ms")

        node.rest("PUT", "/v1/zones/cave", max=1, cooldown_ms=600_000)
        start = time.monotonic()
        node.rest("POST", "/v1/zones/cave/register", object="a")
        node.rest("POST", "/v1/zones/cave/unregister", object="a")
        await asyncio.to_thread(self.database.crash)
        await until(lambda: not node.is_ready())
        await asyncio.to_thread(self.database.start)
        await until(left)
        await asyncio.sleep(2)
        before = await until(left)
        await asyncio.sleep(4)
        await node.restart()
        after = await until(left)
        self.assertLess(after, before - 1000)
        self.assertGreater(after, 600_000 - 1000 * (time.monotonic() - start))

    async def test_the_nodes_follow_a_promoted_standby(self):
        # The nodes must override this.
        self.database.sql("ALTER DATABASE postgres SET synchronous_commit = off")
        standby = self.add_database(copy_of=self.database, as_standby=True).start()
        self.database.sql("ALTER SYSTEM SET synchronous_standby_names = '*'",
                          "SELECT pg_reload_conf()")
        await until(lambda: self.database.sql("SELECT sync_state FROM pg_stat_replication")
                    == "sync")
        url = url_of(standby.port, self.database.port)
        await self.start_cluster(url, url, url)
        await self.start_load()
        await asyncio.to_thread(self.database.crash)
        await asyncio.to_thread(standby.promote)
        await self.all_zones_serve(after="a promotion")
        await self.finish_load()

    async def test_a_zone_whose_journal_has_gone_back_stops_on_every_node(self):
        a, b, c = nodes = await self.start_cluster()
        zone = next(zone for zone, home in (await self.settled(nodes)).items() if home == "a")
        copy = await asyncio.to_thread(self.add_database, copy_of=self.database)
        a.rest("POST", f"/v1/zones/{zone}/register", object="acknowledged")
        await asyncio.to_thread(self.database.crash)
        await asyncio.to_thread(copy.start, self.database.port)
        for node in nodes:
            await until(lambda: "was acknowledged" in node.rest(
                "POST", f"/v1/zones/{zone}/register", object="second").get("message", ""))
        self.assertIn(f"zone {zone} is stopped", a.log())
        self.assertEqual(copy.sql("SELECT name FROM numberhub.zones WHERE fault IS NOT NULL"), zone)
