"""Data that an earlier build wrote. The files in format-1 must never be written anew."""

import shutil
from pathlib import Path

from cluster_harness import ClusterTest
from harness import ServerTest, run

FORMAT_1 = Path(__file__).with_name("format-1")


async def check_all_is_there(test, client):
    test.assertEqual(await client.holdings(), {"statue": 7, "tank": 101, "jeep": 102})
    tank = await client.ok("lookup", object="tank")
    test.assertEqual((tank["pool"], tank["owner"], tank["tag"]), ("vehicles", "shard", "wave"))
    test.assertEqual((await client.ok("lookup", number=103))["state"], "cooling")
    test.assertEqual((await client.ok("lookup", number=104))["state"], "reserved")
    test.assertEqual((await client.ok("next", sequence="item"))["first"], 105)
    test.assertEqual((await client.ok("register", object="new", pool="all"))["number"], 105)
    test.assertEqual(await client.error("register", object="other"), "suspended")


class OnOneMachine(ServerTest):
    async def test_a_folder_of_format_1_is_still_read(self):
        shutil.copytree(FORMAT_1 / "data", self.server.data)
        await check_all_is_there(self, await self.serve())

    async def test_a_backup_of_format_1_is_still_restored(self):
        restore = run("restore", FORMAT_1 / "backup", "--data", self.server.data)
        self.assertEqual(restore.returncode, 0, restore.stderr)
        self.assertEqual(await (await self.serve()).holdings(), {"statue": 7, "jeep": 102})


class InACluster(ClusterTest):
    async def test_a_database_of_format_1_is_still_read(self):
        self.database.sql((FORMAT_1 / "postgres.sql").read_text())
        node = self.add_node("a")
        await node.start()
        await self.settled([node])
        await check_all_is_there(self, await self.client_of(node, "world"))
