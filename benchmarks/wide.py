"""numberhub away from the main path: other selectors, features, shapes of load, and a slow disk."""

import time
from dataclasses import replace

from harness import Bench, Figures, Hub, Peer, Server, milliseconds, print_table, rate_of

SELECTORS = ["next-free", "lowest", "random", "shuffled", "in-order"]
PLAIN_ZONE = "[zones.world]\ncooldown_ms = 0\n"
WIDE_ZONES = "[limits]\nconnections = 20000\n" + PLAIN_ZONE + """
pools.a = { ranges = [[1, 20000]] }
pools.b = { ranges = [[20001, 40000]] }
groups.turns = { pools = ["a", "b"], routing = "round-robin" }
groups.hashed = { pools = ["a", "b"], routing = "consistent-hash" }
""" + "".join(f"[zones.world-{index}]\ncooldown_ms = 0\n" for index in range(1000))
LOAD_COLUMNS = ["objects a second", "p50, ms", "p99, ms"]


def brief(bench: Bench) -> Bench:
    return replace(bench, seconds=bench.seconds / 3)


def load_cells(figures: Figures) -> list[str]:
    return [rate_of(figures), milliseconds(figures["p50_us"]), milliseconds(figures["p99_us"])]


def selector_rates(bench: Bench, selector: str) -> list[str]:
    rates: list[str] = []
    with Hub(bench, PLAIN_ZONE + "max = 1000000\n") as hub:
        for is_full in (False, True):
            if is_full and selector == "in-order":
                # It would refuse at the first number that is held.
                return [*rates, "-", "-"]
            if is_full:
                # The load holds another thousand.
                bench.fill(hub, 998_000)
            for cooldown in (0, 100):
                hub.ask("PUT", "/pools/generic", selector=selector, cooldown_ms=cooldown,
                        when_cooling="reuse-oldest")
                rates.append(rate_of(bench.median_load(hub, held=1024)))
    return rates


def selectors(bench: Bench) -> None:
    print_table("Objects a second from a pool of a million, at 16 x 64 in flight",
                ["selector", "empty", "empty, cooldown", "99.9% full", "99.9% full, cooldown"],
                [[f"`{name}`", *selector_rates(brief(bench), name)] for name in SELECTORS])


def shapes(bench: Bench) -> None:
    bench = brief(bench)
    rows = []

    def row(title: str, server: Server, **options: object) -> None:
        rows.append([title, *load_cells(bench.median_load(server, **options))])

    with Hub(bench, WIDE_ZONES) as hub:
        # First, while the server's peak memory is still that of its start.
        empty = hub.memory()
        row("10,000 connections x 1", hub, connections=10_000, depth=1, held=0)
        each = (hub.memory("VmHWM") - empty) / 10_000
        row("1,000 connections x 1, one zone", hub, connections=1000, depth=1, held=0)
        row("1,000 connections x 1, 1,000 zones", hub, connections=1000, depth=1, held=0,
            zones=1000)
        row("16 x 64", hub)
        row("16 x 64, 8-byte keys", hub, key_bytes=8)
        row("16 x 64, 200-byte keys", hub, key_bytes=200)
        row("16 x 64, with a tag", hub, tag="wave-1")
        row("16 x 64, under a lease", hub, lease=hub.ask("POST", "/leases", owner="bench",
                                                         ttl_ms=3_600_000)["lease"])
        row("16 x 64, a round-robin group", hub, pool="turns")
        row("16 x 64, a consistent-hash group", hub, pool="hashed")
        row("16 x 64, 16 zones", hub, zones=16)
        with Hub(bench, WIDE_ZONES, threads=2) as threaded:
            row("16 x 64, 16 zones, 2 threads on the one core", threaded, zones=16)
        row("1 x 1, bundles of 10,000", hub, connections=1, depth=1, bundle=10_000, held=0)
        row("REST, 1 x 1", hub, protocol="rest", connections=1, depth=1, held=0)
        row("REST, 16 x 1, bundles of 64", hub, protocol="rest", depth=1, bundle=64)
        with bench.meanwhile(hub, watchers=100):
            row("16 x 64, 100 watchers", hub, held=0)
    print_table("Connections x requests in flight", ["work", *LOAD_COLUMNS], rows)
    print(f"Each of the 10,000 connections took {each / 1000:.1f} kB of the server's memory.\n")


def longest_health_check(hub: Hub) -> float:
    longest = 0.0
    for _ in range(100):
        time.sleep(0.007)
        began = time.monotonic()
        hub.fetch("GET", "/healthz")
        longest = max(longest, time.monotonic() - began)
    return longest * 1e6


def slow_disk(bench: Bench) -> None:
    bench = brief(bench)
    hub = Hub(bench, PLAIN_ZONE)
    rows = []
    for server in [hub, *(Peer(bench, name) for name in bench.peers)]:
        server.environment["LD_PRELOAD"] = str(bench.programs / "libslow-disk.so")
        with server:
            rows.append([server.name, *(rate_of(bench.median_load(server, depth=depth, held=0))
                                        for depth in (1, 64, 1024))])
            if server is hub:
                with bench.meanwhile(hub, depth=1, held=0):
                    health = longest_health_check(hub)
    print_table("Objects a second when every sync takes 5 ms longer",
                ["server", "16 x 1", "16 x 64", "16 x 1,024"], rows)
    print(f"The slowest of 100 `/healthz` at 16 x 1 took {milliseconds(health)} ms.\n")


PARTS = {"selectors": selectors, "shapes": shapes, "slow-disk": slow_disk}
