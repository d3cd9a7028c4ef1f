"""Groups, waiting, and the requests that reach every zone, on a server of several threads."""

import asyncio
import collections

from harness import ServerTest, until

ZONES = "server.threads = 3\n" + "".join(f"[zones.z{index}]\n" for index in range(8))
ONE_SEAT = "server.threads = 2\n[zones.world]\ncooldown_ms = 0\npools.seat.ranges = [[1, 1]]"


def hashed_over(pools):
    ranges = "".join(f"pools.{name}.ranges = [[{index}0001, {index}9999]]\n"
                     for index, name in enumerate(pools, 1))
    return (f"[zones.world]\n{ranges}"
            f"groups.ammo = {{ pools = {list(pools)}, routing = 'consistent-hash' }}")


class RoutingTest(ServerTest):
    async def pools_of_players(self, generation):
        replies = await (await self.connect()).all_ok(
            ("register", {"object": f"{generation}-{player}", "pool": "ammo",
                          "hash_key": f"player-{player}"}) for player in range(1000))
        return [reply["pool"] for reply in replies]

    async def test_a_hash_key_keeps_its_pool_across_a_restart_and_moves_only_to_a_new_pool(self):
        await self.serve(hashed_over("abc"))
        before = await self.pools_of_players("first")
        self.assertEqual(set(before), set("abc"))
        await self.server.restart()
        self.assertEqual(await self.pools_of_players("second"), before)

        self.assertIn("reloaded", await self.server.reload(hashed_over("abcd")))
        after = await self.pools_of_players("third")
        moved = collections.Counter(new for old, new in zip(before, after) if new != old)
        self.assertEqual(set(moved), {"d"})
        self.assertAlmostEqual(moved["d"], 250, delta=75)

    async def test_find_and_a_sweep_of_all_zones_reach_every_thread(self):
        client = await self.serve(ZONES)
        for index in range(8):
            await client.ok("register", zone=f"z{index}", object=f"ship/{index}", tag="match-1")
        for index in range(8):
            found = self.server.rest("GET", f"/v1/objects/ship%2F{index}")
            self.assertEqual((found["zone"], found["number"]), (f"z{index}", 1))

        self.assertEqual((await client.ok("sweep", zone="*", tag="match-1"))["released"], 8)
        self.assertEqual(await client.error("find", zone=None, object="ship/0"), "not_found")

    def seat_actor(self):
        actors = {actor["path"]: actor for actor in self.server.rest("GET", "/v1/actors")["actors"]}
        self.assertIn("/user/zones/world", actors)
        return actors["/user/zones/world/pools/seat"]

    async def await_waiters(self, count):
        await until(lambda: self.seat_actor()["mailbox"] == count)

    async def test_waiters_show_in_the_actor_tree_and_are_served_in_order_unless_they_left(self):
        client = await self.serve(ONE_SEAT)
        await client.ok("register", object="sitter", pool="seat")
        wait = {"pool": "seat", "wait_ms": 60000}
        leaver = await self.connect()
        await leaver.send("register", object="leaver", **wait)
        await self.await_waiters(1)
        over_rest = asyncio.create_task(asyncio.to_thread(
            self.server.rest, "POST", "/v1/zones/world/register", object="rest", **wait))
        await self.await_waiters(2)
        last = await client.send("register", id="last", object="last", **wait)
        await self.await_waiters(3)
        leaver.socket.transport.abort()
        await self.await_waiters(2)

        await client.ok("unregister", object="sitter")
        self.assertEqual((await over_rest)["number"], 1)
        self.assertTrue((await client.ok("cancel", request="last"))["cancelled"])
        self.assertEqual((await last)["error"], "cancelled")
        self.assertEqual(await client.holdings(), {"rest": 1})
        self.assertGreater(self.seat_actor()["handled"], 0)

    async def test_a_suspension_outlasts_a_restart_and_resuming_serves_its_waiters(self):
        await (await self.serve(ONE_SEAT)).ok("suspend", pool="seat")
        await self.server.restart()
        client = await self.connect()
        self.assertEqual(await client.error("register", object="hasty", pool="seat", wait_ms=50),
                         "suspended")
        patient = await client.send("register", object="patient", pool="seat", wait_ms=60000)
        await client.ok("resume", pool="seat")
        self.assertEqual((await patient)["number"], 1)
