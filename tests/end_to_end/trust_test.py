"""No two processes trust one number: guards, quarantines and time, as callers see them."""

import asyncio
import signal
import time

from harness import ServerTest, until

ONE_NUMBER = "[zones.world]\nmax = 1\ncooldown_ms = 0\n"


async def lease(client, owner, **fields):
    return (await client.ok("lease", owner=owner, **{"ttl_ms": 600_000, **fields}))["lease"]


class Guards(ServerTest):
    async def test_a_repeat_from_a_new_session_fences_the_old_sessions_unregister(self):
        old, new = await self.serve(), await self.connect()
        first = await old.ok("register", object="p")
        await old.ok("watch")
        repeat = await new.ok("register", object="p")
        refusal = await old.ask("unregister", object="p", if_seq=first["seq"])
        self.assertEqual((refusal.get("error"), refusal.get("since")), ("stale", repeat["seq"]))
        await new.ok("register", objects=["q", "p"])
        await until(lambda: len(old.events) == 2)
        self.assertIs(old.events[0]["existing"], True)
        self.assertEqual(old.events[1]["existing_numbers"], [first["number"]])

    async def test_a_sweep_skips_what_was_bound_after_its_list(self):
        client = await self.serve()
        token = await lease(client, "a")
        [number] = (await client.ok("reserve", lease=token, count=1))["numbers"]
        listed = await client.ok("list", owner="a")
        await client.ok("register", object="bullet", number=number, lease=token)
        swept = await client.ok("sweep", owner="a", lease=token, if_seq=listed["seq"])
        self.assertEqual((swept["released"], swept["skipped"]), (0, 1))

    async def test_a_transfer_that_arrives_again_after_the_way_back_is_stale(self):
        client = await self.serve()
        a, b = await lease(client, "a"), await lease(client, "b")
        seq = (await client.ok("register", object="x", lease=a))["seq"]
        there = {"objects": ["x"], "lease": a, "to": "b", "if_seq": seq}
        await client.ok("transfer", **there)
        back = await client.ok("transfer", objects=["x"], lease=b, to="a")
        self.assertEqual(await client.error("transfer", **there), "stale")
        self.assertEqual((await client.ok("renew", lease=a))["revision"], back["seq"])

    async def test_another_owners_unregister_leaves_a_wait_alone(self):
        client, other = await self.serve(ONE_NUMBER), await self.connect()
        a, b = await lease(client, "a"), await lease(other, "b")
        await client.ok("register", object="blocker")
        waiter = await client.send("register", object="x", lease=a, wait_ms=60_000)
        await client.ok("zone")
        await other.ok("unregister", object="x", lease=b, if_seq=0)
        await other.ok("unregister", object="blocker")
        self.assertEqual((await waiter).get("number"), 1)


class Quarantines(ServerTest):
    async def asyncSetUp(self):
        await super().asyncSetUp()
        self.client = await self.serve(ONE_NUMBER)
        await self.client.ok("register", object="tank", lease=await lease(self.client, "a"))

    async def check_kept_back(self):
        await self.server.restart()
        stranger = await self.connect()
        refusal = await stranger.ask("register", object="stranger")
        self.assertEqual(refusal.get("error"), "exhausted")
        self.assertGreater(refusal["retry_after_ms"], 400_000)
        self.assertEqual(await stranger.error("register", object="stranger", number=1),
                         "number_taken")

    async def test_a_kept_object_that_was_transferred_is_quarantined_at_its_release(self):
        kept = await lease(self.client, "a", takeover="keep")
        b = await lease(self.client, "b")
        await self.client.ok("transfer", objects=["tank"], lease=kept, to="b")
        await self.client.ok("unregister", object="tank", lease=b)
        await self.check_kept_back()

    async def test_a_claim_and_a_release_do_not_end_a_quarantine(self):
        successor = await lease(self.client, "a", takeover="release")
        await self.client.ok("register", object="tank", number=1, lease=successor)
        await self.client.ok("unregister", object="tank", lease=successor)
        await self.check_kept_back()

    async def test_a_live_owners_numbers_outlive_their_zone(self):
        await self.client.ok("delete_zone", force=True)
        await self.client.ok("create_zone", max=1, cooldown_ms=0)
        await self.check_kept_back()

    async def test_a_quarantine_outlives_its_zone(self):
        await lease(self.client, "a", takeover="release")
        await self.client.ok("delete_zone")
        await self.server.restart()
        await (await self.connect()).ok("create_zone", max=1, cooldown_ms=0)
        await self.check_kept_back()


class Time(ServerTest):
    async def test_a_lease_that_nobody_renews_ends_although_the_server_keeps_restarting(self):
        await lease(await self.serve(), "dead", ttl_ms=2000)
        for _ in range(12):
            await self.server.restart()
            await asyncio.sleep(1.3)
            if not self.server.rest("GET", "/v1/zones/world")["leases"]:
                return
        self.fail("the lease is still there")

    async def test_a_restart_does_not_start_cooldowns_over(self):
        client = await self.serve("[zones.world]\nmax = 1\ncooldown_ms = 600000\n")
        await client.ok("register", object="gone")
        start = time.monotonic()
        await client.ok("unregister", object="gone")
        await asyncio.sleep(1)
        before = (await client.ask("register", object="next"))["retry_after_ms"]
        await self.server.restart(signal.SIGTERM)
        after = (await (await self.connect()).ask("register", object="next"))["retry_after_ms"]
        self.assertLessEqual(after, before)
        self.assertGreaterEqual(after, 600_000 - 1000 * (time.monotonic() - start))
