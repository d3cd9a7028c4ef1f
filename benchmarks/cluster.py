"""One node on the PostgreSQL that BENCH_POSTGRES names, beside the peers."""

import os
import re
import sys
from contextlib import ExitStack

from compare import CONFIGURATION, WORKS, take_turns
from harness import Bench, Figures, Hub, Peer, Server, output_of, print_table, rate_of


def counters(node: Hub, url: str) -> tuple[int, int]:
    """The node's commits, and the bytes that the database has logged."""
    commits = re.findall(rb"numberhub_commit_duration_seconds_count (\d+)",
                         node.fetch("GET", "/metrics"))
    return int(commits[0]), int(output_of(
        ["psql", "-XAtc", "SELECT pg_current_wal_lsn() - '0/0'", url]))


def measure_postgres(bench: Bench) -> None:
    url = os.environ.get("BENCH_POSTGRES", "")
    if not url:
        print("skipped: BENCH_POSTGRES names no database", file=sys.stderr)
        return
    node = Hub(bench, CONFIGURATION)
    node.command += ["--postgres", url, "--node", "bench"]
    rows = []
    with ExitStack() as stack:
        servers: list[Server] = [stack.enter_context(node)]
        servers += [stack.enter_context(Peer(bench, name)) for name in bench.peers]
        for work in (WORKS[name] for name in ("pipelined", "bundles", "many", "single")):
            def run(server: Server) -> Figures:
                before, seq = counters(node, url), node.seq()
                figures = bench.load(server, **work.options(server))
                commits, logged = (now - then for now, then in zip(counters(node, url), before))
                objects = max(1, (node.seq() - seq) * work.bundle)
                return {**figures, "batch": objects / max(1, commits), "logged": logged / objects}

            ours, *peers = take_turns(bench, work.title, servers, run)
            best = max(peers, key=lambda figures: figures["per_second"])
            rows.append([work.title, rate_of(ours), rate_of(best),
                         f"{ours['per_second'] / best['per_second']:.2f}x",
                         f"{ours['per_second'] / ours['batch']:,.0f}", f"{ours['logged']:.0f}"])
    print_table("Objects a second on PostgreSQL",
                ["work", "one node", "best peer", "to best peer", "commits a second",
                 "WAL bytes an object"], rows)


PARTS = {"postgres": measure_postgres}
