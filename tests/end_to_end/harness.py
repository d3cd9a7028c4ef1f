"""Runs the built program on a free loopback port, and talks to it as any client would."""

import asyncio
import http.client
import inspect
import itertools
import json
import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import websockets

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("TESTED_PROGRAM", str(ROOT / "build/bin/numberhub"))
# Only a failing test waits this long, so it can suit the busiest machine.
PATIENCE = 120
MEBIBYTE = 1 << 20

unless_sanitized = unittest.skipIf(os.environ.get("TESTED_SANITIZERS"),
                                   "a sanitizer has its own needs of memory, files and libraries")

os.environ["no_proxy"] = "*"
# A race must show even in a process that is killed before it can exit with an error.
os.environ.setdefault("TSAN_OPTIONS", "halt_on_error=1")
for variable in [name for name in os.environ if name.startswith("NUMBERHUB_")]:
    del os.environ[variable]


def run(*arguments, **options):
    """Runs a command of the program that ends by itself."""
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True,
                          timeout=PATIENCE, **options)


async def until(probe):
    """Calls `probe` until it gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        result = probe()
        if result := (await result if inspect.isawaitable(result) else result):
            return result
        await asyncio.sleep(0.02)
    raise AssertionError("what was awaited never happened")


def parse(text):
    """Reads JSON, and insists that every integer would survive as a double."""
    def integer(digits):
        assert abs(int(digits)) < 2 ** 53, f"{digits} does not fit in 53 bits"
        return int(digits)
    return json.loads(text, parse_int=integer)


class Server:
    """One data folder and configuration file, and the process that currently serves them."""

    def __init__(self, folder):
        self.data = folder / "data"
        self.config = folder / "numberhub.toml"
        self.log_file = folder / "log"
        self.process = None
        self.port = None
        # An ssl.SSLContext, to call it over TLS.
        self.tls = None

    def arguments(self):
        config = ["--config", self.config] if self.config.exists() else []
        return ["serve", "--listen", "127.0.0.1:0", "--data", self.data, *config]

    def launch(self, arguments=None, wrapper=(), **variables):
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen([*wrapper, PROGRAM, *(arguments or self.arguments())],
                                            stderr=log, env={**os.environ, **variables})

    async def start(self, arguments=None, **options):
        self.launch(arguments, **options)
        self.port = int((await self.logs(r"listening on 127\.0\.0\.1:(\d+)\n"))[1])

    async def logs(self, pattern, skipping=0):
        """Waits for a match in the log, past its first `skipping` characters."""
        def search():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.log()[skipping:])
            assert match or not has_ended, f"the server ended with {self.process.returncode}"
            return match
        return await until(search)

    def log(self):
        return self.log_file.read_text()

    async def exit_status(self):
        return await asyncio.to_thread(self.process.wait, PATIENCE)

    async def stop(self, by=signal.SIGTERM):
        self.process.send_signal(by)
        status = await self.exit_status()
        assert status == (-by if by == signal.SIGKILL else 0), f"the exit status was {status}"

    async def restart(self, by=signal.SIGKILL):
        await self.stop(by)
        await self.start()

    async def reload(self, config):
        """Returns the line of the log that tells the outcome."""
        self.config.write_text(config)
        logged = len(self.log())
        self.process.send_signal(signal.SIGHUP)
        return (await self.logs(r"(.* (reloaded|reload refused).*)\n", logged))[1]

    def fetch(self, method, path, body=None, headers=None):
        address = {"host": "127.0.0.1", "port": self.port, "timeout": PATIENCE}
        connection = (http.client.HTTPSConnection(**address, context=self.tls) if self.tls
                      else http.client.HTTPConnection(**address))
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def rest(self, method, path, **fields):
        return parse(self.fetch(method, path, json.dumps(fields) if fields else None)[1])

    def is_ready(self):
        return {200: True, 503: False}[self.fetch("GET", "/readyz")[0]]

    def metrics(self):
        lines = self.fetch("GET", "/metrics")[1].splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if line and not line.startswith("#"))
        return {series: float(value) for series, value in samples}

    def memory_bytes(self):
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE")

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def disk_bytes(self):
        return sum(file.stat().st_size for file in self.data.iterdir())


class Client:
    """A WebSocket connection. Requests go to `zone` unless they name another, or None."""

    def __init__(self, socket, zone):
        self.socket = socket
        self.zone = zone
        self.events = []
        self._ids = itertools.count(1)
        self._awaited = {}
        self._reader = asyncio.create_task(self._read())

    async def send(self, op, **fields):
        """Returns the reply's future, which gives None if the connection ends first."""
        request = {"id": next(self._ids), "op": op, "zone": self.zone, **fields}
        reply = self._awaited[request["id"]] = asyncio.get_running_loop().create_future()
        try:
            await self.socket.send(json.dumps({key: value for key, value in request.items()
                                               if value is not None}))
        except websockets.ConnectionClosed:
            await self._reader
            self._give_up()
        return reply

    async def ask(self, op, **fields):
        return await asyncio.wait_for(await self.send(op, **fields), PATIENCE)

    async def ok(self, op, **fields):
        reply = await self.ask(op, **fields)
        assert reply and reply["ok"], f"{op} got {reply}"
        return reply

    async def error(self, op, **fields):
        """Returns the name of the error, or None if the request succeeds."""
        return (await self.ask(op, **fields)).get("error")

    async def all_ok(self, requests):
        """Sends pairs of op and fields without waiting, and returns the replies."""
        futures = [await self.send(op, **fields) for op, fields in requests]
        replies = await asyncio.wait_for(asyncio.gather(*futures), PATIENCE)
        failures = [reply for reply in replies if not (reply and reply["ok"])]
        assert not failures, f"{len(failures)} failed, the first with {failures[0]}"
        return replies

    async def holdings(self, **fields):
        """Returns every registered object's number."""
        held, page = {}, {"cursor": None}
        while "cursor" in page:
            page = await self.ok("list", cursor=page["cursor"], **fields)
            held.update((entry["object"], entry["number"]) for entry in page["entries"]
                        if "object" in entry)
        return held

    async def close_code(self):
        await asyncio.wait_for(self._reader, PATIENCE)
        return self.socket.close_code

    async def _read(self):
        try:
            async for text in self.socket:
                message = parse(text)
                if "event" in message:
                    self.events.append(message)
                else:
                    self._awaited.pop(message["id"]).set_result(message)
        except websockets.ConnectionClosed:
            pass
        finally:
            self._give_up()

    def _give_up(self):
        while self._awaited:
            if not (reply := self._awaited.popitem()[1]).done():
                reply.set_result(None)


class ServerTest(unittest.IsolatedAsyncioTestCase):
    """Gives each test a server, not yet started, and fails it if that does not exit cleanly."""

    async def asyncSetUp(self):
        asyncio.get_running_loop().set_debug(False)
        folder = tempfile.TemporaryDirectory(prefix="numberhub-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.server = Server(self.folder)
        self.addAsyncCleanup(self._end_server)

    async def serve(self, config=None, **options):
        """Starts the server, and returns a client of the zone `world`."""
        if config is not None:
            self.server.config.write_text(config)
        await self.server.start(**options)
        return await self.connect()

    async def open_socket(self, **options):
        url = f"{'wss' if self.server.tls else 'ws'}://127.0.0.1:{self.server.port}/v1/ws"
        socket = await websockets.connect(url, ssl=self.server.tls, max_size=None,
                                          open_timeout=PATIENCE, ping_interval=None, **options)
        self.addCleanup(socket.transport.abort)
        return socket

    async def connect(self, zone="world"):
        return Client(await self.open_socket(), zone)

    async def _end_server(self):
        if not (process := self.server.process):
            return
        try:
            if process.returncode is None:
                process.send_signal(signal.SIGCONT)
                await self.server.stop()
        finally:
            process.kill()
            process.wait()
            print(self.server.log()[-4000:], end="")
