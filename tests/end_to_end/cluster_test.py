"""Three nodes on one PostgreSQL, while all goes well."""

import asyncio
import collections
import http.client
import signal

from cluster_harness import CONFIG, ZONES, ClusterTest
from harness import run


class Cluster(ClusterTest):
    async def test_any_node_answers_or_says_where_to_ask(self):
        a, b, c = nodes = await self.start_cluster()
        homes = await self.settled(nodes)
        at_b = next(zone for zone in ZONES if homes[zone] == "b")
        reply = await (await self.client_of(a, at_b)).ask("register", object="tank")
        self.assertEqual((reply["error"], reply["address"]), ("moved", b.address))
        connection = http.client.HTTPConnection("127.0.0.1", a.port)
        self.addCleanup(connection.close)
        connection.request("GET", f"/v1/zones/{at_b}/numbers?tag=a%20b")
        response = connection.getresponse()
        self.assertEqual((response.status, response.getheader("Location")),
                         (307, f"http://{b.address}/v1/zones/{at_b}/numbers?tag=a%20b"))
        self.assertEqual(a.rest("GET", "/v1/zones/nowhere")["error"], "unknown_zone")

        by_name = {node.name: node for node in nodes}
        for zone in ZONES:
            by_name[homes[zone]].rest("POST", f"/v1/zones/{zone}/register", object=zone, tag="t")
        for node in nodes:
            self.assertEqual([zone["name"] for zone in node.rest("GET", "/v1/zones")["zones"]],
                             sorted(ZONES))
            self.assertEqual(node.rest("GET", f"/v1/objects/{at_b}")["zone"], at_b)
            self.assertEqual(node.rest("GET", "/v1/objects/ghost")["error"], "not_found")

        client = await self.client_of(b, at_b)
        swept, _, found = await client.all_ok([("sweep", {"zone": "*", "tag": "t", "keep": ["z0"]}),
                                               ("register", {"object": "later", "tag": "t"}),
                                               ("find", {"zone": None, "object": "later"})])
        self.assertEqual((swept["released"], found["zone"]), (len(ZONES) - 1, at_b))

        for seq, node in zip((1, 3, 5), nodes):
            self.assertEqual(node.rest("PUT", "/v1/zones/cave", template="small")["seq"], seq)
            home = by_name[(await self.settled(nodes))["cave"]]
            self.assertTrue(home.rest("DELETE", "/v1/zones/cave")["ok"])
            self.assertNotIn("cave", await self.settled(nodes))

        self.assertIn("reloaded", await c.reload(CONFIG.replace("5000", "6000")))
        self.assertEqual({zone["max"] for zone in a.rest("GET", "/v1/zones")["zones"]}, {6000})
        self.assertIn("refused", await c.reload(CONFIG.replace("max = 5000", "min = 9")))

    async def test_nodes_that_start_together_agree_on_who_creates_each_zone(self):
        nodes = [self.add_node(name) for name in "abcd"]
        for _ in range(6):
            await asyncio.gather(*(node.start() for node in nodes))
            self.assertEqual(len(nodes[0].rest("GET", "/v1/zones")["zones"]), len(ZONES))
            await asyncio.gather(*(node.stop() for node in nodes))
            self.database.sql("DROP SCHEMA numberhub CASCADE")

    async def test_a_rolling_restart_loses_nothing(self):
        nodes = await self.start_cluster()
        homes = await self.settled(nodes)
        await self.start_load()
        for node in nodes:
            await node.stop()
            await self.all_zones_serve(after="a graceful stop")
            await node.start()
            self.assertEqual(await self.settled(nodes), homes)
            await self.all_zones_serve(after="a node joined")
        await self.finish_load()

    async def test_a_joining_node_takes_its_share_and_no_other_zone_moves(self):
        nodes = await self.start_cluster()
        for index in range(188):
            self.assertTrue(nodes[index % 3].rest("PUT", f"/v1/zones/more-{index}")["ok"])
        before = await self.settled(nodes)
        await self.start_load()
        await self.add_node("d").start()
        after = await self.settled(self.nodes)
        moves = collections.Counter(after[zone] for zone in before if after[zone] != before[zone])
        print(f"of {len(before)} zones, these moved: {moves}")
        self.assertEqual(list(moves), ["d"])
        self.assertAlmostEqual(moves["d"], 50, delta=20)
        await self.finish_load()

    async def test_a_name_serves_only_once_and_is_free_again_after_a_kill(self):
        first = self.add_node("twin")
        await first.start()
        twin = run("serve", "--listen", "127.0.0.1:0", "--postgres", first.url, "--node", "twin")
        self.assertEqual(twin.returncode, 1)
        self.assertIn("already running", twin.stderr)
        first.rest("POST", "/v1/zones/z0/register", object="tank")
        await first.restart(signal.SIGKILL)
        self.assertEqual(first.rest("GET", "/v1/zones/z0/objects/tank")["number"], 1)

    async def test_a_backup_moves_from_sqlite_to_postgres_and_back(self):
        client = await self.serve()
        await client.ok("register", object="tank")
        await client.ok("create_zone", zone="gone")
        await client.ok("delete_zone", zone="gone")
        file = self.folder / "backup"
        address = f"127.0.0.1:{self.server.port}"
        self.assertEqual(run("backup", file, "--listen", address).returncode, 0)
        await self.server.stop()
        restore = run("restore", file, "--postgres", self.database.url, "--gap", 2 ** 32)
        self.assertEqual(restore.returncode, 0)
        self.assertIn("has zones", run("restore", file, "--postgres", self.database.url).stderr)

        node = self.add_node("a")
        await node.start()
        self.assertNotIn("gone", await self.settled([node]))
        self.assertEqual(node.rest("GET", "/v1/zones/world/objects/tank")["seq"], 2 ** 32 + 1)
        node.rest("POST", "/v1/zones/z0/register", object="jeep")
        self.assertEqual(run("backup", file, "--listen", node.address).returncode, 0)
        self.server.data = self.folder / "again"
        self.assertEqual(run("restore", file, "--data", self.server.data).returncode, 0)
        client = await self.serve()
        self.assertEqual(await client.holdings(), {"tank": 1})
        self.assertEqual(await client.holdings(zone="z0"), {"jeep": 1})

    async def test_bad_settings_and_a_newer_format_are_named(self):
        url = self.database.url
        self.database.sql("CREATE SCHEMA numberhub",
                          "CREATE TABLE numberhub.format AS SELECT 3::bigint AS version")
        for arguments, cause in [(["--postgres", url], "needs --node"),
                                 (["--node", "a"], "need --postgres"),
                                 (["--advertise", "host"], "HOST:PORT"),
                                 (["--postgres", url + "x", "--node", "a"], "does not exist"),
                                 (["--postgres", url, "--node", "a"], "format version 3")]:
            result = run("serve", "--listen", "127.0.0.1:0", *arguments)
            self.assertEqual(result.returncode, 1)
            self.assertIn(cause, result.stderr)
