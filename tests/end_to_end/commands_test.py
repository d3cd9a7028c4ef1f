"""The command line, and what the README tells a new user to type."""

import asyncio
import json
import random
import re
import signal
import subprocess
import sys

from harness import PATIENCE, ROOT, ServerTest, run

BASE_POOLS = [("scenery", 0, 2999, "specific"), ("players", 3000, 3399, "random"),
              ("lockers", 3400, 4399, "random"), ("tools", 4400, 7399, "random"),
              ("ammo", 7400, 15399, "random"), ("items", 15400, 16399, "random")]
LOGIN = {"players": 1, "lockers": 1, "tools": 3, "ammo": 8, "items": 1}


def write_pools(file, pools):
    keys = ("Name", "Start", "Max", "Selector")
    file.write_text(json.dumps([dict(zip(keys, pool)) for pool in pools], indent=2))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


class CommandsTest(ServerTest):
    async def output_of(self, *command):
        """Runs an example against this test's server, in place of the default port."""
        command = [word.replace(":7400", f":{self.server.port}") for word in command]
        output = await asyncio.to_thread(subprocess.check_output, command, text=True,
                                         timeout=PATIENCE)
        return output.strip()

    def assert_fails(self, result, cause):
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn(cause, result.stderr)
        self.assertEqual(result.stdout, "")

    async def test_the_examples_of_the_readme_print_what_it_shows(self):
        await self.server.start()
        session = re.findall(r"^\$ (curl .*)\n(.*)", blocks("README.md", "console")[0], re.M)
        self.assertGreaterEqual(len(session), 2)
        for command, shown in session:
            self.assertEqual(await self.output_of("sh", "-c", command), shown)
        program = blocks("README.md", "python")[0]
        self.assertEqual(await self.output_of(sys.executable, "-c", program),
                         "\n".join(re.findall(r"# (\{.*)", program)))

    def test_the_configurations_in_the_manual_are_valid(self):
        examples = blocks("docs/configuration.md", "toml") + blocks("docs/routing.md", "toml")
        self.assertGreaterEqual(len(examples), 2)
        for example in examples:
            self.server.config.write_text(example)
            self.assertEqual(run("check", self.server.config).stderr, "", example)

    async def test_the_example_configuration_serves_its_zones_and_templates(self):
        client = await self.serve((ROOT / "examples/numberhub.toml").read_text())
        await client.ok("register", zone="south", object="door", number=31500, pool="scenery")
        self.assertTrue(self.server.rest("PUT", "/v1/zones/dungeon-1", template="dungeon")["ok"])
        zones = self.server.rest("GET", "/v1/zones")["zones"]
        self.assertEqual([zone["name"] for zone in zones], ["dungeon-1", "north", "south"])

    async def test_an_imported_zone_keeps_its_boot_and_500_logins_through_a_kill(self):
        pools = self.folder / "pools"
        pools.mkdir()
        write_pools(pools / "default.json", BASE_POOLS)
        write_pools(pools / "world.json", [("scenery", 0, 2499, "specific"),
                                           ("turrets", 2500, 2599, "specific")])
        client = await self.serve(run("import-pools", pools, check=True).stdout)
        self.assertIn("named pools: 7, with 16000 numbers; generic: 49536",
                      run("check", self.server.config, check=True).stdout)

        held = {f"wall-{number}": number for number in random.Random(1).sample(range(5000), 3400)}
        boot = await client.ok("register", objects=[{"object": key, "number": number}
                                                    for key, number in held.items()])
        self.assertEqual(boot["numbers"], list(held.values()))
        logins = [[{"object": f"{player}/{pool}/{index}", "pool": pool}
                   for pool, count in LOGIN.items() for index in range(count)]
                  for player in range(500)]
        replies = await client.all_ok(("register", {"objects": login}) for login in logins)
        for login, reply in zip(logins, replies):
            held.update(zip((item["object"] for item in login), reply["numbers"]))
        await self.server.restart(signal.SIGKILL)

        self.assertEqual(len(set(held.values())), 3400 + 500 * 14)
        self.assertEqual(await (await self.connect()).holdings(), held)

    def test_bad_files_fail_with_their_line_and_print_no_result(self):
        self.server.config.write_text("[zones.world]\nmaximum = 9\n")
        for command in (["check", self.server.config], self.server.arguments()):
            self.assert_fails(run(*command), "numberhub.toml:2: [zones.world] maximum: unknown key")
        self.assertFalse(self.server.data.exists())
        write_pools(self.folder / "default.json", BASE_POOLS)
        write_pools(self.folder / "isle.json", [("boats", 20000, 20009, "sorted")])
        self.assert_fails(run("import-pools", self.folder), 'isle.json:6: Selector: "sorted"')

    def test_misuse_exits_with_2_and_help_with_0(self):
        for arguments in ([], ["server"], ["check"], ["serve", "--port", "1"]):
            self.assertEqual(run(*arguments).returncode, 2, arguments)
        self.assertIn("--listen", run("serve", "--help", check=True).stdout)
        self.assertRegex(run("--version", check=True).stdout, r"^numberhub \d+\.\d+\.\d+\n$")

    async def test_flags_outrank_variables_which_outrank_the_file(self):
        self.server.config.write_text('[server]\nlisten = "127.0.0.1:0"\ndata = "file"\n')
        serve = ["serve", "--config", self.server.config]
        variable = {"NUMBERHUB_DATA": str(self.folder / "variable")}
        flag = ["--data", self.folder / "flag"]
        for arguments, variables, winner in ((serve + flag, variable, "flag"),
                                             (serve, variable, "variable"), (serve, {}, "file")):
            self.assertFalse((self.folder / winner).exists())
            await self.server.start(arguments, **variables)
            await self.server.stop(signal.SIGINT)
            self.assertTrue((self.folder / winner).is_dir())

    async def test_a_second_server_gets_neither_the_data_nor_the_port_of_the_first(self):
        client = await self.serve()
        self.assert_fails(run(*self.server.arguments()), "is locked")
        address = f"127.0.0.1:{self.server.port}"
        self.assert_fails(run("serve", "--listen", address, "--data", self.folder / "other"),
                          address)
        await client.ok("register", object="tank")

    async def test_a_server_does_not_start_on_damaged_data(self):
        await (await self.serve()).ok("register", object="the-only-tank")
        await self.server.stop()
        for file in self.server.data.iterdir():
            file.write_bytes(file.read_bytes().replace(b"the-only-tank", b"the-only-jeep"))
        self.assert_fails(run(*self.server.arguments()), "damaged")
