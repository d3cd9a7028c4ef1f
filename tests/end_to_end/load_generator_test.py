"""numberhub-bench, whose figures count only if it notices a server that cheats."""

import asyncio
import itertools
import json
import subprocess
import unittest
from pathlib import Path

import websockets

from harness import PATIENCE, PROGRAM, ServerTest

GENERATOR = Path(PROGRAM).with_name("numberhub-bench")


async def generate(port, *options):
    return await asyncio.to_thread(
        subprocess.run, [GENERATOR, f"--address=127.0.0.1:{port}", "--json", *options],
        capture_output=True, text=True, timeout=PATIENCE)


@unittest.skipUnless(GENERATOR.exists(), "the benchmarks are not built")
class LoadGeneratorTest(ServerTest):
    async def test_it_counts_what_the_server_did(self):
        client = await self.serve("[zones.world]\n")
        for runs, protocol in enumerate(["ws", "rest"], 1):
            result = await generate(self.server.port, f"--protocol={protocol}", "--fill",
                                    "--held=600", "--connections=3", "--depth=2", "--bundle=10")
            self.assertEqual(json.loads(result.stdout)["count"], 600)
            self.assertEqual(len(await client.holdings()), 600 * runs)

    async def test_it_fails_at_a_wrong_reply(self):
        for fault, complaint in [({"number": 7}, "duplicate"), ({"id": 99}, "got reply 99"),
                                 ({"seq": 1}, "seq went"), ({"ok": False}, "answered"),
                                 ({"existing": True}, "answered")]:
            async def answer(socket):
                for seq in itertools.count(1):
                    try:
                        request = json.loads(await socket.recv())
                        await socket.send(json.dumps(
                            {"id": request["id"], "ok": True, "seq": seq, "number": seq, **fault}))
                    except websockets.ConnectionClosed:
                        return

            async with websockets.serve(answer, "127.0.0.1", 0) as mock:
                result = await generate(mock.sockets[0].getsockname()[1], "--connections=1")
            self.assertEqual(result.returncode, 1)
            self.assertIn(complaint, result.stderr)
