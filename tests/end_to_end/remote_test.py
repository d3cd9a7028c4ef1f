"""The commands that call a running server."""

import asyncio
import json
import os
import pty
import re
import shlex
import signal
import subprocess

from cluster_harness import ZONES, ClusterTest
from harness import PATIENCE, PROGRAM, ROOT, ServerTest, run, until
from tls_test import CONFIG as TLS_CONFIG, SECRET, certify

CONFIG = """
[templates.dungeon]
max = 99
[zones.world]
cooldown_ms = 0
pools.ammo = { ranges = [[101, 104]] }
groups.all = { pools = ["ammo", "generic"] }
sequences.item = { start = 5 }
"""
HOSTILE = "a\x1b[2J\r\n\x07\x9b31m\u202e\"\\z"


class RemoteTest(ServerTest):
    def command(self, line, *words):
        return [*shlex.split(line), *map(str, words), "--server", f"127.0.0.1:{self.server.port}"]

    def call(self, line, *words, status=0, **variables):
        result = run(*self.command(line, *words), env={**os.environ, **variables})
        self.assertEqual(result.returncode, status, (line, result.stderr))
        return result

    def rows(self, line, *words, **options):
        output = self.call(line, *words, "--json", **options).stdout
        return [json.loads(row) for row in output.splitlines()]

    async def test_a_number_is_registered_found_and_released(self):
        await self.serve(CONFIG)
        self.assertEqual(self.rows("register world tank --number 0102 --tag t"),
                         [{"number": 102, "pool": "ammo", "existing": False, "seq": 1}])
        for line in ("lookup world tank", "lookup world --number 102", "lookup * tank"):
            [entry] = self.rows(line)
            self.assertGreaterEqual(entry.pop("age_ms"), 0)
            self.assertEqual(entry, {"zone": "world", "number": 102, "pool": "ammo", "since": 1,
                                     "state": "registered", "tag": "t", "object": "tank"})
        self.assertEqual(self.rows("register world jeep --number 102", status=1)[0]["error"],
                         "number_taken")
        self.assertEqual(self.call("unregister world tank").stdout, "RELEASED  SEQ\n1         2\n")
        self.assertIn("not_found", self.call("lookup world tank", status=3).stderr)
        self.call("status nowhere", status=3)

    async def test_status_puts_the_fullest_pool_first_and_names_the_owners(self):
        client = await self.serve(CONFIG)
        lease = (await client.ok("lease", owner="server-3", ttl_ms=3_600_000))["lease"]
        await client.ok("register", objects=list(range(100)), pool="generic")
        await client.ok("reserve", lease=lease, pool="ammo", count=3)
        await client.ok("create_zone", zone="aaa")
        self.assertEqual([(row["zone"], row["pool"]) for row in self.rows("status")],
                         [("world", "ammo"), ("world", "generic"), ("aaa", "generic")])
        report = self.call("status world").stdout
        for line in (r"world +ammo +75\.0% +4 +0 +3 +0 +1 +0 +no", "server-3 +3 +1h00m ",
                     "all +round-robin +ammo,generic", "item +5 "):
            self.assertRegex(report, "\n" + line)

    async def test_list_goes_through_every_page_and_sweep_releases_what_matches(self):
        client = await self.serve(CONFIG + "[limits]\nitems = 50")
        for start in (0, 40, 80):
            await client.ok("register", objects=list(range(start, start + 40)), tag=f"t{start}")
        self.assertEqual({row["object"]: row["number"] for row in self.rows("list world")},
                         await client.holdings())
        self.assertEqual(len(self.call("list world --limit 70").stdout.splitlines()), 71)
        self.assertEqual(self.rows("list world --older-than 2h"), [])
        self.assertEqual(self.rows("sweep world --pool generic --dry-run")[0]["released"], 120)
        self.assertEqual(self.rows("sweep * --tag t40 --keep 41 --keep 42")[0]["released"], 38)
        self.assertEqual([row["object"] for row in self.rows("list world --tag t40")], ["41", "42"])
        self.assertEqual(self.rows("unregister world --number 1 --number 2 --force"),
                         [{"released": 2, "seq": 5}])

    async def test_a_wrong_command_line_changes_nothing(self):
        client = await self.serve(CONFIG)
        await client.ok("register", object="tank")
        for line in ("sweep world --pool generic --force --owner ''", "lookup world",
                     "sweep world --older-than 5 --force", "unregister world tank --number 1",
                     "register world a --number -1", "register world a --number 4294967296",
                     "pool set world p --range 5-", "register world a b"):
            self.call(line, status=2)
        self.assertEqual(await client.holdings(), {"tank": 1})

    async def test_users_text_cannot_control_the_terminal_and_survives_in_json(self):
        await self.serve(CONFIG)
        for key in (HOSTILE, "[1,2]", "{}", "status", "坦克"):
            self.call("register world", key, "--tag", key)
            self.assertEqual(self.rows("lookup world", key)[0]["object"], key)
        for result in (self.call("list world"), self.call("list world --json"),
                       self.call("watch world --after 0 --count 5"),
                       self.call("register world", HOSTILE, "--number", 9, status=1)):
            for line in (result.stdout + result.stderr).split("\n"):
                self.assertTrue(line.isprintable(), line)
        table = self.call("list world").stdout
        self.assertEqual(table.count("\n"), 6)
        self.assertIn("坦克", table)
        self.assertEqual(self.rows("sweep world --tag {} --keep {}")[0]["released"], 0)
        self.call("register world", "cut\udce4", status=1)

    async def test_watch_prints_each_change_as_it_happens(self):
        client = await self.serve(CONFIG)
        watch = await asyncio.create_subprocess_exec(
            "timeout", str(PATIENCE), PROGRAM, *self.command("watch world --count 2 --json"),
            stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.assertEqual(await watch.stderr.readline(), b"watching world after seq 0\n")
        await client.ok("register", object="tank")
        self.assertEqual(json.loads(await watch.stdout.readline()),
                         {"seq": 1, "event": "registered", "zone": "world", "numbers": [1],
                          "objects": ["tank"]})
        await client.ok("unregister", object="tank")
        self.assertEqual(json.loads((await watch.communicate())[0])["cause"], "unregister")
        self.assertEqual(watch.returncode, 0)

    async def test_zones_and_pools_are_administered(self):
        await self.serve(CONFIG)
        self.call("zone create cave --template dungeon --restricted 90-99 --cooldown 0")
        self.call("pool set cave bats --range 10-11 --range 20 --selector lowest")
        self.assertEqual({row["pool"]: row["size"] for row in self.rows("status cave")},
                         {"bats": 3, "generic": 86})
        self.call("pool suspend cave bats")
        self.assertIn("suspended", self.call("register cave b --pool bats", status=1).stderr)
        self.call("pool resume cave bats")
        self.assertEqual(self.rows("register cave b --pool bats")[0]["number"], 10)
        for line in ("pool remove cave bats", "zone delete cave"):
            self.assertIn("in_use", self.call(line, status=1).stderr)
        self.call("unregister cave b")
        self.call("pool remove cave bats")
        self.call("register cave b")
        self.call("zone delete cave --force")
        self.call("status cave", status=3)

    async def test_the_session_in_the_manual_works(self):
        await self.server.start()
        lines = re.findall(r"^\$ numberhub (.*)", (ROOT / "docs/command-line.md").read_text(), re.M)
        self.assertGreaterEqual(len(lines), 4)
        for line in lines:
            self.call(line)

    async def test_a_server_that_does_not_answer_is_status_5(self):
        await self.server.start()
        await self.server.stop(signal.SIGKILL)
        self.assertIn("unreachable", self.call("status --timeout 300ms", status=5).stderr)

    async def test_a_request_that_the_server_took_and_did_not_finish_is_status_6(self):
        await self.server.start()
        self.call("pool suspend world generic")
        waiter = asyncio.create_task(asyncio.to_thread(
            self.call, "register world tank --wait 60s --timeout 5s", status=6))
        await until(lambda: self.rows("status world")[0]["waiting"])
        await self.server.stop()
        self.assertIn("may have been applied", (await waiter).stderr)

    async def test_a_token_and_a_trusted_certificate_are_needed(self):
        certify(self.folder)
        self.server.config.write_text(TLS_CONFIG)
        await self.server.start()
        trusted = ("--ca", self.folder / "server.crt")
        self.call("status", *trusted, status=4)
        self.call("status", *trusted, NUMBERHUB_TOKEN=SECRET)
        self.call("status", *trusted, "--config", self.server.config)
        self.call("status --tls --timeout 300ms", status=5, NUMBERHUB_TOKEN=SECRET)

    async def test_an_address_flag_outranks_its_variable(self):
        await self.server.start(NUMBERHUB_LISTEN="127.0.0.2:0")
        self.call("status", NUMBERHUB_LISTEN="nonsense")
        self.call("backup", self.folder / "backup", NUMBERHUB_LISTEN="nonsense")

    async def test_long_work_shows_progress_only_on_a_terminal(self):
        await self.server.start()
        file = self.folder / "backup"
        self.assertEqual(self.call("backup", file).stderr, "")
        for arguments, shown in ((self.command("backup", file), b"backing up"),
                                 (["verify", file], b"verifying zone 1 of 1"),
                                 (["restore", file, "--data", self.folder / "new"], b"restoring")):
            screen, terminal = pty.openpty()
            self.addCleanup(os.close, screen)
            self.addCleanup(os.close, terminal)
            subprocess.run([PROGRAM, *arguments], stdout=subprocess.DEVNULL, stderr=terminal,
                           check=True, timeout=PATIENCE)
            os.write(terminal, b"$")
            drawn = b""
            while not drawn.endswith(b"$"):
                drawn += os.read(screen, 4096)
            self.assertIn(shown, drawn)
            self.assertTrue(drawn.endswith(b"\r\x1b[K$"), drawn)


class RemoteClusterTest(ClusterTest):
    async def test_one_node_leads_to_the_zones_of_all(self):
        nodes = await self.start_cluster()
        homes = await self.settled(nodes)
        elsewhere = next(zone for zone in ZONES if homes[zone] != nodes[0].name)
        server = ("--server", nodes[0].address, "--json")
        run("register", elsewhere, "tank", *server, check=True)
        pools = [json.loads(row) for row in run("status", *server, check=True).stdout.splitlines()]
        self.assertEqual({pool["zone"] for pool in pools}, set(ZONES))
        self.assertEqual((pools[0]["zone"], pools[0]["registered"]), (elsewhere, 1))
