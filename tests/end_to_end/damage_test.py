"""A damaged data folder gives the whole data or a refusal. DAMAGE_TRIES sets the tries a file."""

import os
import random
import re
import shutil
import signal

from harness import ServerTest, until

TRIES = int(os.environ.get("DAMAGE_TRIES", 8))
CONFIG = "server.snapshot_bytes = 2048\n[zones.world]\nsequences.item = {}\n"


def damaged_forms(whole, chance):
    """Yields pairs of a description and the bytes, or None for a file that is lost."""
    def flip(at):
        bit = 1 << chance.randrange(8)
        return f"bit {bit} at {at}", whole[:at] + bytes([whole[at] ^ bit]) + whole[at + 1:]

    # Most of the log is room that was never written.
    used = len(whole.rstrip(b"\0"))
    yield "lost", None
    for size in (0, used - 1, *(chance.randrange(used) for _ in range(TRIES // 2))):
        yield f"cut to {size}", whole[:size]
    for at in (0, used - 1, *(chance.randrange(used) for _ in range(TRIES))):
        yield flip(at)
    for _ in range(TRIES // 2):
        yield flip(chance.randrange(min(used, 100)))
    if b"newest" in whole:
        yield flip(whole.rindex(b"newest"))


class DamageTest(ServerTest):
    def files(self):
        return {file.name: file.read_bytes() for file in self.server.data.iterdir()}

    def put(self, files):
        shutil.rmtree(self.server.data)
        self.server.data.mkdir()
        for name, content in files.items():
            if content is not None:
                (self.server.data / name).write_bytes(content)

    async def state(self):
        client = await self.connect()
        zone = await client.ok("zone")
        return zone["seq"], zone["sequences"], await client.holdings()

    async def fill(self, client, prefix):
        for turn in range(12):
            await client.ok("register", objects=[f"{prefix}-{turn}-{n}" for n in range(40)])
            await client.ok("unregister", object=f"{prefix}-{turn}-0")
            await client.ok("next", sequence="item")

    async def starts(self):
        def listening():
            return re.search(r"listening on 127\.0\.0\.1:(\d+)\n", self.server.log())

        self.server.launch()
        await until(lambda: self.server.process.poll() is not None or listening())
        if match := listening():
            self.server.port = int(match[1])
        return bool(match)

    async def check_damage_after(self, stop):
        await self.fill(await self.serve(CONFIG), "old")
        await self.server.restart(signal.SIGTERM)
        client = await self.connect()
        await self.fill(client, "new")
        await client.ok("register", object="newest")
        acknowledged = await self.state()
        await self.server.stop(stop)

        whole, chance, refused = self.files(), random.Random(1), set()
        for name in sorted(whole):
            for damage, content in damaged_forms(whole[name], chance):
                self.put({**whole, name: content})
                before, case = self.files(), f"{name}: {damage}"
                if await self.starts():
                    self.assertEqual(await self.state(), acknowledged, case)
                    await self.server.stop()
                    continue
                refused.add(name)
                self.assertEqual(self.server.process.returncode, 1, case)
                self.assertRegex(self.server.log(), "(damaged|format).*(backup|newer)", case)
                self.assertTrue(before.items() <= self.files().items(), case)
        self.assertEqual(refused, set(whole))

        self.put(whole)
        await self.server.start()
        self.assertEqual(await self.state(), acknowledged)

    async def test_damage_after_a_kill_never_gives_less_than_was_acknowledged(self):
        await self.check_damage_after(signal.SIGKILL)

    async def test_damage_after_a_clean_stop_never_gives_less_than_was_acknowledged(self):
        await self.check_damage_after(signal.SIGTERM)
