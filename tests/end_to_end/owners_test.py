"""Late requests, clean-ups, and values that must never come twice."""

import asyncio
import signal

from harness import ServerTest


class OwnersTest(ServerTest):
    async def test_a_clean_up_spares_what_was_registered_after_its_listing(self):
        game = await self.serve()
        await game.ok("register", objects=["alive", "leaked"])
        listing = self.server.rest("GET", "/v1/zones/world/numbers")
        await game.ok("register", object="newborn")

        swept = self.server.rest("POST", "/v1/zones/world/sweep", pool="generic", keep=["alive"],
                                 if_seq=listing["seq"])
        self.assertEqual((swept["released"], swept["skipped"]), (1, 1))
        self.assertEqual(set(await game.holdings()), {"alive", "newborn"})

    async def test_no_value_token_or_seq_comes_again_after_a_kill_or_a_new_zone(self):
        client = await self.serve("templates.world.sequences.item.start = 9007199254740000")
        seqs, values, tokens = [], [], []
        for deletes, kills in ((False, True), (True, False), (True, True), (False, False)):
            await client.ok("create_zone", template="world")
            issued = await client.ok("next", sequence="item", count=3)
            leased = await client.ok("lease", owner="shard", takeover="release")
            for token in tokens:
                self.assertEqual(await client.error("renew", lease=token), "lease_expired")
            await client.ok("renew", lease=float(leased["lease"]))
            seqs += [issued["seq"], leased["seq"]]
            values += range(issued["first"], issued["first"] + 3)
            tokens.append(leased["lease"])
            if deletes:
                await client.ok("delete_zone", force=True)
            if kills:
                await self.server.restart(signal.SIGKILL)
                client = await self.connect()

        self.assertEqual(seqs, sorted(set(seqs)))
        self.assertEqual(values, sorted(set(values)))
        self.assertEqual(len(set(tokens)), len(tokens))

    async def test_a_request_that_arrives_after_its_session_has_reconnected_is_dropped(self):
        new = await self.serve("server.threads = 2\n[zones.world]")
        old = await self.connect()
        await old.ok("hello", zone=None, session="shard-1")
        # Like a client behind a stalled network, it does not learn that it has been closed.
        old.socket.transport.pause_reading()
        await new.ok("hello", zone=None, session="shard-1")
        late = await old.send("register", object="late")
        old.socket.transport.resume_reading()

        await old.close_code()
        self.assertIsNone(await late)
        self.assertEqual((await new.ok("zone"))["seq"], 0)

    async def test_nothing_of_an_old_connections_backlog_lands_after_the_new_hello(self):
        await self.serve("server.threads = 2\n[zones.world]")
        for attempt in range(10):
            old, new = await self.connect(), await self.connect()
            await old.ok("hello", zone=None, session="shard-1")
            backlog = [await old.send("register", object=f"{attempt}-{index}")
                       for index in range(300)]
            await new.ok("hello", zone=None, session="shard-1")
            seq = (await new.ok("zone"))["seq"]
            await asyncio.gather(*backlog)
            await old.close_code()
            self.assertEqual((await new.ok("zone"))["seq"], seq)
