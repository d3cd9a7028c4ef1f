"""backup, verify and restore."""

import asyncio
import shutil
import socket
import sqlite3
from contextlib import closing

from harness import PATIENCE, ServerTest, run, until

CONFIG = """
[zones.world]
max = 1000000
sequences.item = { start = 100 }
"""
LEAST_GAP = 2 ** 32


class BackupTest(ServerTest):
    def succeed(self, *arguments):
        result = run(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def refused(self, cause, *arguments):
        result = run(*arguments)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(cause, result.stderr)

    def back_up(self):
        file = self.folder / "backup"
        self.succeed("backup", file, "--listen", f"127.0.0.1:{self.server.port}")
        return file

    async def replace_data(self, file, *options):
        await self.server.stop()
        shutil.rmtree(self.server.data)
        self.succeed("restore", file, "--data", self.server.data, *options)
        await self.server.start()
        return await self.connect()

    async def test_a_restored_zone_repeats_nothing_that_came_after_the_backup(self):
        client = await self.serve(CONFIG)
        lease = (await client.ok("lease", owner="shard", ttl_ms=3_600_000))["lease"]
        await client.ok("register", object="tank")
        await client.ok("register", object="leased", lease=lease)
        seq = (await client.ok("next", sequence="item"))["seq"]
        file = self.back_up()
        self.assertEqual(file.stat().st_mode & 0o077, 0)
        self.assertIn(f"zone world: seq {seq}, 2 held", self.succeed("verify", file))
        later = (await client.ok("register", object="later"))["number"]

        client = await self.replace_data(file)
        self.assertEqual(await client.holdings(), {"tank": 1})
        gap = (await client.ok("zone"))["seq"] - seq
        self.assertGreaterEqual(gap, LEAST_GAP)
        self.assertEqual((await client.ok("next", sequence="item"))["first"], 101 + gap)
        self.assertEqual(await client.error("renew", lease=lease), "lease_expired")
        self.assertEqual(await client.error("register", object="new"), "suspended")
        await client.ok("register", object="later", number=later)
        await client.ok("resume", pool="generic")
        self.assertNotIn((await client.ok("register", object="new"))["number"], [1, later])

    async def test_restoring_one_backup_twice_repeats_no_value_and_no_identity(self):
        client = await self.serve(CONFIG)
        file = self.back_up()
        stores, last = set(), 0
        for _ in range(3):
            first = (await client.ok("next", sequence="item", count=1000))["first"]
            self.assertGreater(first, last)
            last = first + 999
            stores.add((await client.ok("hello", zone=None)).get("store"))
            client = await self.replace_data(file)
        self.assertEqual(len(stores), 3)

    async def test_what_was_declared_after_the_backup_is_safeguarded_too(self):
        client = await self.serve(CONFIG)
        file = self.back_up()
        later = CONFIG + "pools.ships.ranges = [[1, 9]]\nsequences.char = {}\n[zones.moon]\n"
        await self.server.reload(later)
        last = 0
        for _ in range(3):
            value = (await client.ok("next", sequence="char"))["first"]
            self.assertGreater(value, last)
            last = value
            client = await self.replace_data(file)
            self.assertEqual(await client.error("register", object="a", pool="ships"), "suspended")
            self.assertEqual(await client.error("register", object="a", zone="moon"), "suspended")
        await self.server.stop()
        client = await self.serve(later + "[zones.new]\n")
        await client.ok("register", object="a", zone="new")

    async def test_a_restore_that_would_use_up_a_sequence_asks_for_its_gap(self):
        await self.serve(CONFIG + "sequences.char = { max = 4294967295 }\n")
        file, fresh = self.back_up(), self.folder / "fresh"
        self.refused("world/char", "restore", file, "--data", fresh)
        self.refused("world/char", "restore", file, "--data", fresh,
                     "--sequence-gap", "char=4294967295")
        self.refused("no sequence chat", "restore", file, "--data", fresh,
                     "--sequence-gap", "chat=5")
        self.assertFalse(fresh.exists())
        client = await self.replace_data(file, "--sequence-gap", "world/char=1000")
        self.assertEqual((await client.ok("next", sequence="char"))["first"], 1001)
        self.assertGreater((await client.ok("next", sequence="item"))["first"], LEAST_GAP)

    async def test_a_number_that_was_in_quarantine_at_the_backup_goes_to_its_later_holder(self):
        client = await self.serve(CONFIG)
        lease = (await client.ok("lease", owner="a", ttl_ms=600_000))["lease"]
        await client.ok("register", object="tank", lease=lease)
        await client.ok("unregister", object="tank", force=True)
        client = await self.replace_data(self.back_up())
        lease = (await client.ok("lease", owner="b"))["lease"]
        await client.ok("register", object="jeep", number=1, lease=lease)

    async def test_what_could_meet_a_process_of_the_old_store_waits_for_its_longest_lease(self):
        client = await self.serve(CONFIG + "[zones.cave]\n")
        await client.ok("lease", zone="cave", owner="a", ttl_ms=600_000)
        client = await self.replace_data(self.back_up())
        await self.server.restart()
        client = await self.connect()
        reclaim = {"object": "tank", "number": 7, "reclaim": True}
        for refusal in await client.ask("resume"), await client.ask("register", **reclaim):
            self.assertEqual(refusal["error"], "suspended")
            self.assertGreater(refusal["retry_after_ms"], 400_000)
        self.assertTrue(self.server.rest("POST", "/v1/zones/cave/resume", force=True)["ok"])
        resume = ["pool", "resume", "world", "--server", f"127.0.0.1:{self.server.port}"]
        self.refused("was restored", *resume)
        self.succeed(*resume, "--force")
        await client.ok("register", **reclaim)
        await client.ok("register", object="drawn")

    async def test_a_backup_under_load_and_snapshots_holds_one_moment_of_the_zone(self):
        client = await self.serve(CONFIG + "[server]\nsnapshot_bytes = 1024\n")
        bundle_at = {}

        async def register(index):
            objects = [f"{index}-{member}" for member in range(200)]
            reply = await client.ok("register", objects=objects)
            bundle_at[reply["seq"]] = dict(zip(objects, reply["numbers"]))

        for index in range(50):
            await register(index)
        backup = asyncio.create_task(asyncio.to_thread(self.back_up))
        while not backup.done() and len(bundle_at) < 1000:
            await register(len(bundle_at))

        client = await self.replace_data(await backup, "--gap", "10")
        seq = (await client.ok("zone"))["seq"] - 10
        self.assertGreaterEqual(seq, 50)
        self.assertEqual(await client.holdings(), {
            key: number for at, bundle in bundle_at.items() if at <= seq
            for key, number in bundle.items()})

    async def test_a_stalled_download_holds_up_only_other_backups_and_only_until_it_leaves(self):
        client = await self.serve(CONFIG)
        for index in range(10):
            await client.ok("register", objects=[f"{index}-{n:0250}" for n in range(10_000)])
        with socket.create_connection(("127.0.0.1", self.server.port), PATIENCE) as stalled:
            stalled.sendall(b"GET /v1/backup HTTP/1.1\r\nHost: localhost\r\n\r\n")
            self.assertEqual(stalled.recv(12), b"HTTP/1.1 200")
            await client.ok("register", object="meanwhile")
            self.refused("another backup", "backup", self.folder / "second",
                         "--listen", f"127.0.0.1:{self.server.port}")
            self.assertEqual(list(self.folder.glob("second*")), [])
        await until(lambda: self.server.fetch("HEAD", "/v1/backup")[0] == 200)
        self.assertIn("100001 held", self.succeed("verify", self.back_up()))

    async def test_the_commands_refuse_what_would_lose_data(self):
        client = await self.serve(CONFIG)
        await client.ok("register", object="needle")
        file, data, fresh = self.back_up(), self.server.data, self.folder / "fresh"
        whole = file.read_bytes()
        for command in (["verify"], ["backup", file], ["restore", file]):
            self.refused("locked", *command, "--data", data)
        await self.server.stop()
        self.refused("already holds a journal", "restore", file, "--data", data)
        self.refused("cannot get a backup", "backup", file,
                     "--listen", f"127.0.0.1:{self.server.port}")
        self.refused("--gap", "restore", file, "--data", fresh, "--gap=-1")
        self.assertEqual(file.read_bytes(), whole)

        self.succeed("backup", file, "--data", data)
        self.assertIn("1 held", self.succeed("verify", "--data", data))
        file.write_bytes(file.read_bytes().replace(b"needle", b"noodle"))
        self.refused("damaged", "restore", file, "--data", fresh)
        self.refused("No such file", "verify", "--data", fresh)
        self.assertFalse(fresh.exists())
        with closing(sqlite3.connect(data / "journal.db")) as database, database:
            database.execute("UPDATE journal SET bytes = 'x'")
        self.refused("damaged", "verify", "--data", data)
