"""Reloading and stopping."""

import asyncio
import itertools
import signal

from harness import ServerTest, run, until

GOING_AWAY = 1001


def layout(ships, isle_max=100):
    return f"[zones.isle]\nmax = {isle_max}\n[zones.world]\npools.ships.ranges = [{ships}]\n"


async def size_of(client, pool, **fields):
    return (await client.ok("zone", **fields))["pools"].get(pool, {}).get("size")


class ReloadTest(ServerTest):
    async def test_a_reload_changes_pools_zones_and_templates_under_open_connections(self):
        client = await self.serve(layout([1, 1]))
        await client.ok("register", object="first", pool="ships")
        waiter = await client.send("register", object="second", pool="ships", wait_ms=60000)
        await client.ok("zone")

        outcome = await self.server.reload("limits.items = 5\n[templates.cave]\n[zones.moon]\n"
                                           "[zones.world]\npools.ships.ranges = [[1, 2]]")
        self.assertIn("reloaded", outcome)
        self.assertIn("limits.items has changed", self.server.log())
        self.assertEqual((await waiter)["number"], 2)
        await client.ok("create_zone", zone="cave-1", template="cave")
        zones = (await client.ok("zones", zone=None))["zones"]
        self.assertEqual([zone["name"] for zone in zones], ["cave-1", "isle", "moon", "world"])

    async def test_a_file_that_is_broken_or_strands_a_number_is_refused_whole(self):
        client = await self.serve(layout([1, 10]))
        await client.ok("register", object="ship", number=7)

        self.assertRegex(await self.server.reload("[zones"), "refused.*numberhub.toml:1")
        self.assertRegex(await self.server.reload(layout([1, 5], isle_max=200)), r"refused.*\b7\b")
        self.assertEqual(await size_of(client, "ships"), 10)
        self.assertEqual(await size_of(client, "generic", zone="isle"), 100)

        await self.server.stop()
        start = run(*self.server.arguments())
        self.assertEqual(start.returncode, 1, start.stderr)
        self.assertRegex(start.stderr, r"numberhub.toml: .*world.*\b7\b")

    async def test_a_file_whose_new_zones_do_not_all_fit_is_refused_whole(self):
        limit = "limits.zones = 3\n"
        client = await self.serve(limit + layout([1, 10]))
        await client.ok("delete_zone", zone="isle")
        await client.ok("create_zone", zone="cave")
        larger = "[zones.world]\npools.ships.ranges = [[1, 20]]\n[zones.a]\n[zones.b]\n"
        self.assertRegex(await self.server.reload(limit + larger), "refused.*limit of 3 zones")
        self.assertEqual(await size_of(client, "ships"), 10)
        zones = (await client.ok("zones", zone=None))["zones"]
        self.assertEqual([zone["name"] for zone in zones], ["cave", "world"])

    async def test_a_change_through_the_api_lasts_until_the_file_changes_that_zone(self):
        client = await self.serve(layout([1, 10]))
        await client.ok("set_pool", pool="rafts", ranges=[[50, 59]])
        await self.server.reload(layout([1, 10], isle_max=200))
        await self.server.restart()
        client = await self.connect()
        self.assertEqual(await size_of(client, "rafts"), 10)

        await self.server.reload(layout([1, 20]))
        self.assertIsNone(await size_of(client, "rafts"))

    async def test_sighup_without_a_file_only_warns(self):
        client = await self.serve()
        self.server.process.send_signal(signal.SIGHUP)
        await self.server.logs("nothing to reload")
        await client.ok("register", object="tank")


class ShutdownTest(ServerTest):
    async def test_sigterm_answers_exactly_what_it_applied_and_says_going_away(self):
        idle = await self.serve("server.threads = 2\n[zones.world]\nmax = 100000000\n"
                                "[zones.full]\nmax = 1")
        await idle.ok("register", zone="full", object="holder")
        waiter = await idle.send("register", zone="full", object="waiter", wait_ms=60000)
        await idle.ok("zone", zone="full")
        acknowledged, keys = {}, map(str, itertools.count())

        async def load(client):
            while True:
                sent = {key: await client.send("register", object=key)
                        for key in itertools.islice(keys, 50)}
                replies = {key: await future for key, future in sent.items()}
                acknowledged.update((key, reply["number"]) for key, reply in replies.items()
                                    if reply and reply["ok"])
                if None in replies.values():
                    return await client.close_code()

        loads = asyncio.gather(*[load(await self.connect()) for _ in range(4)])
        await until(lambda: len(acknowledged) > 2000)
        await self.server.stop(signal.SIGTERM)

        self.assertEqual(await loads, [GOING_AWAY] * 4)
        self.assertEqual((await waiter)["error"], "unavailable")
        self.assertEqual(await idle.close_code(), GOING_AWAY)
        self.assertNotRegex(self.server.log(), "Z (warning|error) ")
        self.assertEqual(await (await self.serve()).holdings(), acknowledged)

    async def test_readyz_fails_while_requests_are_still_served_and_a_second_signal_exits(self):
        client = await self.serve("server.shutdown_delay_ms = 600000\n[zones.world]")
        self.assertTrue(self.server.is_ready())
        self.server.process.send_signal(signal.SIGTERM)
        await until(lambda: not self.server.is_ready())
        self.assertEqual(self.server.fetch("GET", "/healthz")[0], 200)
        await client.ok("register", object="last")

        self.server.process.send_signal(signal.SIGINT)
        self.assertEqual(await self.server.exit_status(), 128 + signal.SIGINT)
        self.server.config.write_text("")
        self.assertEqual(await (await self.serve()).holdings(), {"last": 1})

    async def test_clients_that_neither_read_nor_finish_their_request_do_not_hold_up_the_exit(self):
        deaf = await self.serve("server.shutdown_timeout_ms = 600000\n"
                                "limits.request_timeout_ms = 600000\n[zones.world]")
        await deaf.ok("register", objects=[f"{index:200}" for index in range(1000)])
        deaf.socket.transport.pause_reading()
        for _ in range(100):
            await deaf.send("list")
        _, mute = await asyncio.open_connection("127.0.0.1", self.server.port)
        self.addCleanup(mute.close)
        mute.write(b"POST /v1/zones/world/register HTTP/1.1\r\nHost: localhost\r\n"
                   b"Content-Length: 99\r\n\r\n{")
        await (await self.connect()).ok("zone")

        await self.server.stop(signal.SIGTERM)
