"""As many zones, pools, leases, waiters, watchers and connections as the defaults allow."""

import asyncio
import json
import resource
import signal
import socket

from harness import MEBIBYTE, PATIENCE, ServerTest, parse, unless_sanitized, until

HOUR = 3_600_000


def longest(index):
    return f"{index:256}"


@unless_sanitized
class CrowdsTest(ServerTest):
    async def start(self, config=None):
        return await self.serve(config, wrapper=["prlimit", f"--data={384 * MEBIBYTE}"])

    async def in_arrays(self, op, requests):
        """Sends requests a thousand to a message, and returns the replies."""
        requests, replies = [{"op": op, "zone": "world", **fields} for fields in requests], []
        connection = await self.open_socket()
        for first in range(0, len(requests), 1000):
            await connection.send(json.dumps(requests[first:first + 1000]))
            replies += json.loads(await asyncio.wait_for(connection.recv(), PATIENCE))
        self.assertEqual([reply for reply in replies if not reply["ok"]][:1], [])
        return replies

    async def kill_and_start(self):
        await self.server.stop(signal.SIGKILL)
        return await self.start()

    def allow_files(self, count):
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if hard < count:
            self.skipTest(f"it needs {count} open files")
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, count), hard))

    async def test_10000_zones_are_served_and_loaded_and_one_more_is_refused(self):
        await self.start()
        await self.in_arrays("create_zone", [{"zone": f"z{index}"} for index in range(9999)])
        await self.in_arrays("register", [{"zone": f"z{index}", "object": longest(index)}
                                          for index in range(9999)])
        client = await self.kill_and_start()
        self.assertEqual(await client.error("create_zone", zone="more"), "too_large")
        self.assertEqual(len((await client.ok("zones", zone=None))["zones"]), 10000)
        self.assertEqual((await client.ok("find", zone=None, object=longest(7)))["zone"], "z7")
        self.assertEqual(self.server.fetch("GET", "/metrics")[0], 200)
        await client.ok("delete_zone", zone="z7", force=True)
        await client.ok("create_zone", zone="more")

    async def test_1000_pools_that_fall_back_on_each_other_are_served_and_one_more_is_refused(self):
        client = await self.start()
        pools = {f"p{index}": {"ranges": [[index, index]], "fallback": f"p{index + 1}"}
                 for index in range(1, 1000)}
        pools["p1000"] = {"ranges": [[1000, 1000]]}
        await client.ok("create_zone", zone="isle", pools=pools)
        client.zone = "isle"
        self.assertEqual(await client.error("set_pool", pool="more", ranges=[[1001, 1001]]),
                         "too_large")
        reply = await client.ok("register", pool="p1", objects=list(range(1000)))
        self.assertEqual(reply["numbers"], list(range(1, 1001)))
        self.assertEqual(await client.error("register", pool="p1", object="more"), "exhausted")

    async def test_100000_leases_are_served_and_loaded_and_one_more_is_refused(self):
        await self.start()
        leases = await self.in_arrays("lease", [{"owner": longest(index), "ttl_ms": HOUR}
                                                for index in range(100_000)])
        client = await self.kill_and_start()
        self.assertEqual(await client.error("lease", owner="more"), "overloaded")
        await client.ok("lease", owner=longest(0), takeover="keep")
        await client.ok("revoke", lease=leases[-1]["lease"])
        await client.ok("lease", owner="more")

    async def test_small_requests_for_the_status_of_a_large_zone_do_not_use_up_the_memory(self):
        polite = await self.start()
        await self.in_arrays("lease", [{"owner": longest(index), "ttl_ms": HOUR}
                                       for index in range(20_000)])
        status = {"op": "zone", "zone": "world"}
        await polite.all_ok([("zone", {})] * 8)
        reader = await self.open_socket()
        await reader.send(json.dumps([status] * 8))
        self.assertEqual([reply.get("error") for reply in json.loads(await reader.recv())],
                         [None] * 5 + ["too_large"] * 3)
        for messages in ([status] * 1000, [[status] * 1000]):
            deaf = await self.open_socket()
            deaf.transport.pause_reading()
            for message in messages:
                await deaf.send(json.dumps(message))
            for _ in range(20):
                await polite.ok("lookup", number=1)
                await asyncio.sleep(0.02)

    async def test_10000_waiters_are_served_in_order_and_one_more_is_refused(self):
        admin = await self.start()
        await admin.ok("suspend", pool="generic")
        clients, waits = [await self.connect() for _ in range(10)], []
        for client in clients:
            for _ in range(1000):
                waits.append(await client.send("register", object=longest(len(waits)),
                                               tag=longest(len(waits)), wait_ms=60000))
            await client.ok("lookup", number=1)
        self.assertEqual(await admin.error("register", object="more", wait_ms=60000), "overloaded")
        await admin.ok("resume", pool="generic")
        replies = await asyncio.wait_for(asyncio.gather(*waits), PATIENCE)
        self.assertEqual([reply["number"] for reply in replies], list(range(1, 10001)))

    async def test_1000_watchers_get_each_event_and_one_more_is_refused(self):
        self.allow_files(1100)
        writer = await self.start()
        watchers = [await self.connect() for _ in range(1000)]
        for watcher in watchers:
            await watcher.ok("watch")
        self.assertEqual(await writer.error("watch"), "overloaded")
        await writer.all_ok(("register", {"object": index}) for index in range(10))
        await until(lambda: all(len(watcher.events) == 10 for watcher in watchers))
        await watchers[0].ok("unwatch")
        await writer.ok("watch")

    async def test_10000_connections_are_served_and_one_more_is_turned_away(self):
        self.allow_files(11000)
        client = await self.start()

        def ask_health():
            one = socket.create_connection(("127.0.0.1", self.server.port), PATIENCE)
            self.addCleanup(one.close)
            one.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
            return one

        crowd = [ask_health() for _ in range(9999)]
        self.assertEqual({one.recv(4096)[:12] for one in crowd}, {b"HTTP/1.1 200"})
        self.assertEqual(parse(self.server.fetch("GET", "/v1/zones")[1])["error"], "overloaded")
        await client.ok("register", object="tank")
        crowd[0].close()
        await until(self.server.is_ready)
