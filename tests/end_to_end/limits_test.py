"""Requests at and past each limit, on a server that has little memory or few files."""

import asyncio
import json
import resource
import socket

from harness import MEBIBYTE, ServerTest, parse, unless_sanitized, until

REGISTER = "/v1/zones/world/register"
LONGEST_KEYS = [f"{index:256}" for index in range(10000)]


class ConfiguredLimitsTest(ServerTest):
    async def test_the_limits_of_the_file_refuse_the_first_one_too_many(self):
        client = await self.serve(
            "limits = { zones = 2, pools = 1, leases = 1, waiters = 1, watchers = 1, items = 2 }\n"
            "[zones.world]\nmax = 2")
        other = await self.connect()
        await client.all_ok([("create_zone", {"zone": "isle"}), ("lease", {"owner": "a"}),
                             ("set_pool", {"pool": "a", "ranges": [[1, 1]]}), ("watch", {}),
                             ("register", {"object": "a"})])
        await client.send("register", object="waiter", wait_ms=60000)
        seq = (await client.ok("zone"))["seq"]

        for op, fields, error in (("create_zone", {"zone": "moon"}, "too_large"),
                                  ("set_pool", {"pool": "b", "ranges": [[2, 2]]}, "too_large"),
                                  ("unregister", {"objects": ["a", "b", "c"]}, "too_large"),
                                  ("lease", {"owner": "b"}, "overloaded"),
                                  ("register", {"object": "b", "wait_ms": 60000}, "overloaded"),
                                  ("watch", {}, "overloaded")):
            self.assertEqual(await other.error(op, **fields), error, op)
        self.assertEqual((await other.ok("zone"))["seq"], seq)


@unless_sanitized
class ScarcityTest(ServerTest):
    async def serve_in_little_memory(self):
        return await self.serve(wrapper=["prlimit", f"--data={384 * MEBIBYTE}"])

    async def test_requests_at_the_limits_work_and_those_past_them_change_nothing(self):
        client = await self.serve_in_little_memory()
        await client.ok("register", objects=LONGEST_KEYS)
        self.assertEqual(len((await client.ok("list", limit=10000))["entries"]), 10000)
        padded = '{"object":"tank"}'.ljust(4 * MEBIBYTE)
        self.assertEqual(self.server.fetch("POST", REGISTER, padded)[0], 200)

        for body, error in ((padded + " ", "too_large"),
                            (json.dumps({"objects": list(range(10001))}), "too_large"),
                            ('{"objects":[' + "1," * 2000000 + "1]}", "too_large"),
                            ('{"objects":' + "[" * 4000000, "too_large"),
                            (json.dumps({"object": "x" * 257}), "bad_request")):
            self.assertEqual(parse(self.server.fetch("POST", REGISTER, body)[1])["error"], error)
        self.assertEqual((await client.ok("zone"))["seq"], 2)

    async def test_small_requests_for_large_replies_do_not_use_up_the_memory(self):
        polite = await self.serve_in_little_memory()
        await polite.ok("register", objects=LONGEST_KEYS)
        listing = {"op": "list", "zone": "world", "limit": 10000}
        for messages in ([listing] * 1000, [[listing] * 1000]):
            deaf = await self.connect()
            deaf.socket.transport.pause_reading()
            for message in messages:
                await deaf.socket.send(json.dumps(message))
            for _ in range(20):
                await polite.ok("lookup", number=1)
                await asyncio.sleep(0.02)

    def crowd(self, count):
        sockets = [socket.create_connection(("127.0.0.1", self.server.port)) for _ in range(count)]
        for one in sockets:
            self.addCleanup(one.close)
        return sockets

    async def check_recovers_from(self, crowd):
        for one in crowd:
            one.close()

        def is_ready():
            try:
                return self.server.is_ready()
            except ConnectionError:
                return False
        await until(is_ready)
        await (await self.connect()).ok("register", object="newcomer")

    async def test_connections_cannot_take_the_files_that_the_journal_needs(self):
        client = await self.serve(wrapper=["prlimit", "--nofile=150"])
        self.assertIn("raise the limit on open files", self.server.log())
        crowd = self.crowd(200)
        await client.ok("create_zone", zone="isle")
        await client.ok("register", objects=LONGEST_KEYS)
        await self.check_recovers_from(crowd)
        self.assertNotIn("Too many open files", self.server.log())

    async def test_a_server_that_runs_out_of_files_serves_on_and_does_not_spin(self):
        client = await self.serve()
        resource.prlimit(self.server.process.pid, resource.RLIMIT_NOFILE, (48, 48))
        crowd = self.crowd(100)
        await client.ok("register", object="tank")
        busy = self.server.cpu_seconds()
        await asyncio.sleep(1)
        self.assertLess(self.server.cpu_seconds() - busy, 0.1)
        await self.check_recovers_from(crowd)
