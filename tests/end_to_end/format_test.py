"""Data that an earlier build wrote. The files in format-* must never be written anew."""

import asyncio
import json
import shutil
from pathlib import Path

from cluster_harness import ClusterTest
from harness import ServerTest, run

FORMAT_1 = Path(__file__).with_name("format-1")
# The default grows with a backup's age, and one day would pass every limit.
GAP = 1000


async def check_all_is_there(test, client):
    test.assertEqual(await client.holdings(), {"statue": 7, "tank": 101, "jeep": 102})
    tank = await client.ok("lookup", object="tank")
    test.assertEqual((tank["pool"], tank["owner"], tank["tag"]), ("vehicles", "shard", "wave"))
    test.assertEqual((await client.ok("lookup", number=103))["state"], "cooling")
    test.assertEqual((await client.ok("lookup", number=104))["state"], "reserved")
    test.assertEqual((await client.ok("next", sequence="item"))["first"], 105)
    test.assertEqual((await client.ok("register", object="new", pool="all"))["number"], 105)
    test.assertEqual(await client.error("register", object="other"), "suspended")


class Killed:
    """A store whose server was killed, with what that had last answered in told.json.

    Its numbers are: 1 registered, 2 reserved and 7 bound by "shard"; 3 kept in a takeover of
    "blue"; 4 forced from "gone"; 5 under no lease; 6 cooling. The zone "cave" is deleted.
    """

    def told(self, kind):
        return json.loads((self.fixtures / "told.json").read_text())[kind]

    def unpack(self):
        shutil.unpack_archive(self.fixtures / "data.tar.xz", self.server.data)

    async def check_store(self, client, told):
        page = await client.ok("list")
        for entry in page["entries"]:
            del entry["age_ms"]
        self.assertEqual((page["seq"], page["entries"]), (told["seq"], told["entries"]))
        for token in told["leases"].values():
            await client.ok("renew", lease=token)
        self.assertEqual((await client.ok("lookup", number=6))["state"], "cooling")
        await client.ok("unregister", object="kept", lease=told["leases"][self.keeper])
        for number in 3, 4:
            refusal = await client.ask("register", object="stranger", number=number)
            self.assertEqual(refusal["error"], "number_taken")
            self.assertGreater(refusal["retry_after_ms"], 86_400_000)
        await client.ok("register", object="back", number=4, lease=told["leases"]["gone"])
        self.assertEqual((await client.ok("next", sequence="item"))["first"], 105)
        await client.ok("create_zone", zone="cave", sequences={"loot": {}})
        self.assertEqual((await client.ok("next", zone="cave", sequence="loot"))["first"], 4)
        self.assertEqual((await client.ok("lookup", zone="cave", number=1))["state"], self.in_cave)

    async def test_a_folder_opens_whole(self):
        self.unpack()
        self.assertIn("is whole", run("verify", "--data", self.server.data).stdout)
        await self.server.start()
        # What the first start has written must be as good.
        await self.server.restart()
        await self.check_store(await self.connect(), self.told("folder"))

    async def test_a_database_opens_whole(self):
        self.database.sql((self.fixtures / "postgres.sql").read_text())
        node = self.add_node("a")
        node.config.write_text("")
        await node.start()
        await self.settled([node])
        await self.check_store(await self.client_of(node, "world"), self.told("database"))

    async def test_a_backup_is_restored(self):
        restore = run("restore", self.fixtures / "backup", "--data", self.server.data, "--gap", GAP)
        self.assertEqual(restore.returncode, 0, restore.stderr)
        client = await self.serve()
        self.assertEqual(await client.holdings(), {"statue": 5})
        self.assertEqual((await client.ok("zone"))["seq"], self.told("folder")["seq"] + GAP)
        self.assertEqual((await client.ok("zone"))["pools"]["generic"]["cooling"], 6)
        self.assertEqual((await client.ok("next", sequence="item"))["first"], 105 + GAP)
        self.assertGreater((await client.ask("resume"))["retry_after_ms"], 86_400_000)


class KilledInFormat1(Killed, ClusterTest):
    fixtures = FORMAT_1 / "killed"
    keeper, in_cave = "blue", "free"

    async def test_a_new_node_does_not_join_old_ones_and_they_do_not_join_it(self):
        self.database.sql((self.fixtures / "postgres.sql").read_text())
        node = self.add_node("new")
        node.launch()
        # This is all that a node of format 1 does to show that it lives.
        while node.process.poll() is None:
            await asyncio.to_thread(self.database.sql, "UPDATE numberhub.nodes SET beat = beat + 1")
        self.assertEqual(node.process.returncode, 1)
        self.assertIn("older numberhub", node.log())
        restore = run("restore", self.fixtures / "backup", "--postgres", self.database.url,
                      "--gap", GAP)
        self.assertIn("has zones", restore.stderr)
        self.assertEqual(self.database.sql("SELECT version FROM numberhub.format"), "1")

        await node.start()
        with self.assertRaisesRegex(AssertionError, "run_a_newer_numberhub"):
            self.database.sql("INSERT INTO numberhub.nodes (name, session, address, label, "
                              "timeout_ms, wants_zones) VALUES ('old', 1, '', '', 2000, false)")


class KilledInFormat2(Killed, ClusterTest):
    """Here 3 was then transferred to "shard", and 1 of "cave" was leased at its deletion."""

    fixtures = FORMAT_1.with_name("format-2")
    keeper, in_cave = "shard", "cooling"


class OnOneMachine(ServerTest):
    async def test_a_folder_of_format_1_is_still_read(self):
        shutil.copytree(FORMAT_1 / "data", self.server.data)
        await check_all_is_there(self, await self.serve())

    async def test_a_backup_of_format_1_is_still_restored(self):
        restore = run("restore", FORMAT_1 / "backup", "--data", self.server.data, "--gap", GAP)
        self.assertEqual(restore.returncode, 0, restore.stderr)
        self.assertEqual(await (await self.serve()).holdings(), {"statue": 7, "jeep": 102})


class InACluster(ClusterTest):
    async def test_a_database_of_format_1_is_still_read(self):
        self.database.sql((FORMAT_1 / "postgres.sql").read_text())
        node = self.add_node("a")
        await node.start()
        await self.settled([node])
        await check_all_is_there(self, await self.client_of(node, "world"))
