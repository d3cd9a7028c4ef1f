"""Starts servers on one core, and loads them from another."""

import json
import os
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, TypeVar

HOST = "127.0.0.1"
PATIENCE_SECONDS = 120

Figures = dict[str, float]
# The options of numberhub-bench, with _ for -.
Options = dict[str, object]
Kind = TypeVar("Kind", bound="Server")


def pinned(core: int, command: list[str]) -> list[str]:
    return ["taskset", "--cpu-list", str(core), *command]


def medians(runs: list[Figures]) -> Figures:
    return {key: statistics.median(run[key] for run in runs) for key in runs[0]}


def wait_until(is_done: Callable[[], bool], what: str, interval: float) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            sys.exit(f"bench: gave up waiting for {what}")
        time.sleep(interval)


class Server:
    """A program that runs on a free port, in a folder of its own, for the length of a `with`."""

    # What to send, and how the answer starts once the server is ready.
    greeting = (b"ready", b"ready")
    protocol = "echo"

    def __init__(self, bench: "Bench", name: str, command: list[str]) -> None:
        """`command` has {port} where the port goes."""
        self.name = name
        self.folder = Path(tempfile.mkdtemp(dir=bench.folder))
        with socket.create_server((HOST, 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.command = pinned(bench.server_core,
                              [word.replace("{port}", str(self.port)) for word in command])
        self.environment = dict(os.environ)

    def __enter__(self: Kind) -> Kind:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def start(self) -> float:
        """Returns the seconds until it was ready."""
        began = time.monotonic()
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, env=self.environment,
                                            stdout=log, stderr=log, start_new_session=True)
        try:
            wait_until(self.is_ready, self.name, 0.005)
        except BaseException:
            self.kill()
            raise
        return time.monotonic() - began

    def kill(self) -> None:
        if self.process.poll() is None:
            # The group, because Redis forks to rewrite its log.
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def is_ready(self) -> bool:
        if self.process.poll() is not None:
            sys.exit(f"bench: {self.name} stopped:\n{(self.folder / 'log').read_text()}")
        question, answer = self.greeting
        try:
            with socket.create_connection((HOST, self.port), PATIENCE_SECONDS) as client:
                client.sendall(question)
                return client.recv(4096).startswith(answer)
        except ConnectionError:
            return False

    def memory(self, field: str = "VmRSS") -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.split(f"{field}:")[1].split()[0])


class Peer(Server):
    greeting = (b"PING\r\n", b"+PONG")
    protocol = "redis"

    def __init__(self, bench: "Bench", name: str) -> None:
        super().__init__(bench, name, [
            bench.peers[name], "--bind", HOST, "--port", "{port}", "--save", "",
            "--appendonly", "yes", "--appendfsync", "always"])


class Hub(Server):
    greeting = (f"GET /readyz HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode(), b"HTTP/1.1 200")
    protocol = "ws"

    def __init__(self, bench: "Bench", configuration: str, threads: int = 1) -> None:
        super().__init__(bench, "numberhub", [
            str(bench.programs / "numberhub"), "serve", "--config", "numberhub.toml",
            "--listen", HOST + ":{port}", "--data", "data", "--threads", str(threads)])
        self.configure(configuration)

    def configure(self, configuration: str) -> None:
        """Takes effect at the next start."""
        (self.folder / "numberhub.toml").write_text(configuration)

    def fetch(self, method: str, path: str, **fields: object) -> bytes:
        with closing(HTTPConnection(HOST, self.port, PATIENCE_SECONDS)) as connection:
            connection.request(method, path, json.dumps(fields) if fields else None)
            response = connection.getresponse()
            body = response.read()
        if response.status != 200:
            sys.exit(f"bench: {method} {path} got {body[:400]!r}")
        return body

    def ask(self, method: str, path: str = "", **fields: object) -> Any:
        """Puts a request to the zone `world`."""
        return json.loads(self.fetch(method, "/v1/zones/world" + path, **fields))

    def seq(self) -> int:
        return int(self.ask("GET")["seq"])

    def registered(self) -> int:
        return sum(pool["registered"] for pool in self.ask("GET")["pools"].values())


@dataclass
class Bench:
    programs: Path
    folder: Path
    # From a name such as "Redis 7.0.15" to its program.
    peers: dict[str, str]
    server_core: int
    load_core: int
    seconds: float
    rounds: int

    def generator(self, options: Options) -> list[str]:
        return [str(self.programs / "numberhub-bench"), "--json",
                *(f"--{name.replace('_', '-')}={value}" for name, value in options.items())]

    def load_command(self, server: Server, options: Options) -> list[str]:
        return pinned(self.load_core, self.generator({
            "address": f"{HOST}:{server.port}", "protocol": server.protocol,
            "seconds": self.seconds, "warm_up": self.seconds / 5, **options}))

    def load(self, server: Server, **options: object) -> Figures:
        figures: Figures = json.loads(output_of(self.load_command(server, options)))
        return figures

    def median_load(self, server: Server, **options: object) -> Figures:
        return medians([self.load(server, **options) for _ in range(self.rounds)])

    def fill(self, server: Server, count: int, **options: object) -> None:
        """Leaves `count` more objects registered, which must be a multiple of 1,000."""
        self.load(server, fill=True, held=count, connections=1, depth=1, bundle=1000, **options)

    @contextmanager
    def meanwhile(self, server: Server, **options: object) -> Iterator[Figures]:
        """Keeps a load going for the length of a `with`. Its figures are filled in at the end."""
        figures: Figures = {}
        command = self.load_command(server, {"seconds": 3600, "warm_up": 0, **options})
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                time.sleep(0.1)
                yield figures
                time.sleep(0.1)
            finally:
                process.send_signal(signal.SIGINT)
            output, _ = process.communicate()
        if process.returncode != 0:
            sys.exit(f"bench: this failed: {' '.join(command)}")
        figures.update(json.loads(output))


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"bench: this failed: {' '.join(command)}")
    return done.stdout


def print_table(title: str, head: list[str], rows: list[list[str]]) -> None:
    """Prints Markdown."""
    widths = [max(3, *(len(row[i]) for row in [head, *rows])) for i in range(len(head))]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    print(title, end=":\n\n")
    for first, *rest in [head, rule, *rows]:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")
    print(flush=True)


def rate_of(figures: Figures) -> str:
    return f"{float(format(figures['per_second'], '.3g')):,.0f}"


def milliseconds(microseconds: float) -> str:
    return f"{microseconds / 1000:,.{2 if microseconds < 10_000 else 0}f}"
