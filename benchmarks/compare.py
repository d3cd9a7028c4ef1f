"""Throughput and latency beside the peers. The servers take turns, so that noise hits all alike."""

import json
import math
import secrets
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from chart import draw_chart
from harness import (HOST, Bench, Figures, Hub, Options, Peer, Server, medians, milliseconds,
                     output_of, pinned, print_table, rate_of)

# The peers have no cooldown, so the zone has none. Both hold the numbers 1 to 65535.
CONFIGURATION = "[zones.world]\ncooldown_ms = 0\n"


@dataclass(frozen=True)
class Work:
    title: str
    connections: int
    depth: int
    bundle: int = 1
    protocol: str = "ws"
    peer_protocol: str = "redis"

    def options(self, server: Server) -> Options:
        return {
            "protocol": {"ws": self.protocol, "redis": self.peer_protocol}.get(server.protocol,
                                                                               server.protocol),
            "connections": self.connections, "depth": self.depth, "bundle": self.bundle,
            # Filling the zone one request at a time would outlast the measurement.
            "held": min(20_000, 100 * self.connections * self.depth)}


WORKS = {
    "pipelined": Work("16 connections x 64 in flight", 16, 64),
    "bundles": Work("bundles of 64, 16 x 16 in flight", 16, 16, bundle=64),
    "many": Work("64 connections x 1", 64, 1),
    "single": Work("1 connection x 1", 1, 1),
    "rest": Work("REST by wrk, 64 connections x 1", 64, 1, protocol="wrk"),
    "bare": Work("16 x 64, peers on bare SPOP/SADD", 16, 64, peer_protocol="redis-set"),
}
PARTS = [*WORKS, "latency"]


def run_wrk(bench: Bench, hub: Hub, connections: int) -> Figures:
    before = hub.seq()
    output = output_of(pinned(bench.load_core, [
        "wrk", "--threads=1", f"--connections={connections}",
        f"--duration={math.ceil(bench.seconds)}s",
        f"--script={Path(__file__).with_name('rest.lua')}", f"http://{HOST}:{hub.port}",
        "--", secrets.token_hex(4)]))
    figures: Figures = json.loads(output.splitlines()[-1])
    changes = hub.seq() - before
    # wrk reads no bodies, so the zone's seq is what shows that the requests did their work.
    if figures["errors"] > 0 or changes < 0.999 * figures["count"]:
        sys.exit(f"bench: wrk's requests made {changes} changes:\n{output}")
    hub.ask("POST", "/sweep", pool="generic", force=True)
    return figures


def take_turns(bench: Bench, title: str, servers: list[Server],
               run: Callable[[Server], Figures]) -> list[Figures]:
    """Returns each server's medians."""
    runs: dict[Server, list[Figures]] = {server: [] for server in servers}
    for turn in range(bench.rounds):
        first = turn % len(servers)
        for server in servers[first:] + servers[:first]:
            runs[server].append(run(server))
            print(f"{title}: {server.name}: {rate_of(runs[server][-1])} a second", file=sys.stderr)
    return [medians(runs[server]) for server in servers]


def measure(bench: Bench, work: Work, servers: list[Server], rate: int = 0) -> list[Figures]:
    def run(server: Server) -> Figures:
        if isinstance(server, Hub) and work.protocol == "wrk":
            return run_wrk(bench, server, work.connections)
        return bench.load(server, rate=rate, **work.options(server))

    return take_turns(bench, work.title, servers, run)


def compare_rates(bench: Bench, works: list[Work], servers: list[Server],
                  chart: Path) -> dict[Work, float]:
    """Prints the table and draws the chart. Returns the best peer's rate at each work."""
    rows, bars, best = [], [], {}
    command = bench.generator({"serve_echo": True, "address": HOST + ":{port}"})
    with Server(bench, "TCP echo", command) as echo:
        for work in works:
            ours, *peers, limit = measure(bench, work, [*servers, echo])
            best[work] = max(peer["per_second"] for peer in peers)
            rows.append([work.title, rate_of(ours), *map(rate_of, peers),
                         f"{ours['per_second'] / best[work]:.2f}x", rate_of(limit)])
            bars.append((work.title, ours["per_second"], best[work]))
    print_table("Objects a second, every change synced",
                ["work", *(server.name for server in servers), "to best peer", echo.name], rows)
    chart.write_text(draw_chart(bars, list(bench.peers)))
    return best


def compare_latency(bench: Bench, servers: list[Server], rate: int) -> None:
    measured = measure(bench, WORKS["pipelined"], servers, rate)
    print_table(
        f"Latency in ms at {rate:,} requests a second, half the best peer's peak",
        ["server", "answered a second", "p50", "p99", "p99.9"],
        [[server.name, rate_of(figures),
          *(milliseconds(figures[key]) for key in ["p50_us", "p99_us", "p999_us"])]
         for server, figures in zip(servers, measured)])


def print_sync_limit(bench: Bench) -> None:
    command = bench.generator({"sync": bench.folder, "seconds": bench.seconds / 3})
    sync = medians([json.loads(output_of(pinned(bench.server_core, command)))
                    for _ in range(bench.rounds)])
    print(f"A bare fdatasync: {rate_of(sync)} a second, p50 {milliseconds(sync['p50_us'])} ms,"
          f" p99 {milliseconds(sync['p99_us'])} ms.\n", flush=True)


def compare(bench: Bench, parts: list[str], chart: Path) -> None:
    # The latency run takes its rate from the pipelined one.
    works = [work for name, work in WORKS.items()
             if name in parts or (name == "pipelined" and "latency" in parts)]
    if not works:
        return
    with ExitStack() as stack:
        servers: list[Server] = [stack.enter_context(Hub(bench, CONFIGURATION))]
        servers += [stack.enter_context(Peer(bench, name)) for name in bench.peers]
        best = compare_rates(bench, works, servers, chart)
        print_sync_limit(bench)
        if "latency" in parts:
            compare_latency(bench, servers, int(round(best[WORKS["pipelined"]] / 2, -2)))
