"""Beyond loopback, an empty store is a decision."""

import shutil

from cluster_harness import ClusterTest
from harness import ServerTest, run

SECRET = "a-secret-0123456789"
# The server does not know this for loopback, yet it is, so the test opens no port outward.
OUTSIDE = f"""
[server]
listen = "127.1:0"
plaintext = true
[zones.world]
[[tokens]]
secret = "{SECRET}"
role = "admin"
"""


async def check_init_is_needed(test, *place):
    """Leaves the server stopped, and returns the arguments that start it."""
    server = test.server
    server.config.write_text(OUTSIDE)
    arguments = ["serve", "--config", server.config, *place]
    start = run(*arguments)
    test.assertEqual(start.returncode, 1)
    test.assertIn("numberhub init", start.stderr)

    init = run("init", *place[:2])
    test.assertEqual(init.returncode, 0, init.stderr)
    for _ in range(2):
        server.launch(arguments)
        server.port = int((await server.logs(r"listening on 127\.1:(\d+)\n"))[1])
        store = (await (await test.connect(None)).ok("hello", token=SECRET))["store"]
        test.assertIn(f" {store} ", init.stdout)
        await server.stop()
    test.assertIn("holds a store already", run("init", *place[:2]).stderr)
    return arguments


class OnOneMachine(ServerTest):
    async def test_a_folder_needs_init_at_first_and_after_it_is_lost(self):
        arguments = await check_init_is_needed(self, "--data", self.server.data)
        shutil.rmtree(self.server.data)
        self.server.data.mkdir()
        self.assertIn("numberhub init", run(*arguments).stderr)
        self.assertEqual(list(self.server.data.iterdir()), [])

    async def test_init_makes_the_folder_that_the_configuration_names(self):
        self.server.config.write_text(OUTSIDE.replace("[server]", '[server]\ndata = "data"'))
        self.assertEqual(run("init", "--config", self.server.config).returncode, 0)
        self.assertIn("is whole", run("verify", "--data", self.server.data).stdout)

    async def test_on_loopback_an_empty_folder_becomes_another_store(self):
        first = await (await self.serve()).ok("hello", zone=None)
        await self.server.stop()
        shutil.rmtree(self.server.data)
        second = await (await self.serve()).ok("hello", zone=None)
        self.assertNotEqual(first["store"], second["store"])


class InACluster(ClusterTest):
    async def test_a_database_needs_init(self):
        await check_init_is_needed(self, "--postgres", self.database.url, "--node", "a")

    async def test_a_node_does_not_go_on_in_another_store(self):
        node = self.add_node("a")
        await node.start()
        self.database.sql("DROP SCHEMA numberhub CASCADE")
        self.assertEqual(run("init", "--postgres", self.database.url).returncode, 0)
        await node.logs("another store")
        self.assertFalse(node.rest("POST", "/v1/zones/z0/register", object="tank")["ok"])
