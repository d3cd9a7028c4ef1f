"""The C++ client's allocator, beside a synced round trip to each peer."""

import json

from harness import Bench, Figures, HOST, Hub, Peer, medians, output_of, print_table, rate_of

ZONE = "[zones.world]\nmax = 1000000\ncooldown_ms = 0\n"
# Objects alive, and acquires offered a second. 70,000 is more than a block, so that every object
# is bound on the server before it is released.
LOADS = [(1000, 10_000), (10_000, 100_000), (70_000, 1_000_000), (70_000, 0)]


def cycle(bench: Bench, hub: Hub, held: int, rate: int) -> Figures:
    command = [str(bench.programs / "client-bench"), f"--address={HOST}:{hub.port}",
               f"--held={held}", f"--rate={rate}", f"--seconds={bench.seconds}"]
    return medians([json.loads(output_of(command)) for _ in range(bench.rounds)])


def client(bench: Bench) -> None:
    round_trips = {}
    for name in bench.peers:
        with Peer(bench, name) as peer:
            round_trips[name] = bench.median_load(peer, connections=1, depth=1, held=0)["p50_us"]
    best = min(round_trips, key=round_trips.__getitem__)

    with Hub(bench, ZONE) as hub:
        runs = [(held, rate, cycle(bench, hub, held, rate)) for held, rate in LOADS]
        games = [(rate, bench.median_load(hub, game=4000, rate=rate)) for rate in (5000, 0)]
    print_table(
        "The client's `acquire`, each followed by a release",
        ["objects alive", "offered a second", "done a second", "ticks without a number",
         "p50, ns", "p99.9, ns", "round trip / p50"],
        [[f"{held:,}", f"{rate:,}" if rate else "no limit", rate_of(run),
          *(f"{run[key]:,.0f}" for key in ("starved_ticks", "p50_ns", "p999_ns")),
          f"{1000 * round_trips[best] / run['p50_ns']:,.0f}x"] for held, rate, run in runs])
    print(f"The times include {runs[0][2]['timing_ns']:.0f} ns for reading the clock. The quickest"
          f" synced round trip, to {best}, took {round_trips[best]:.0f} us.\n")
    print_table(
        "A game of 32 zones and 4,000 players on the client",
        ["events offered a second", "objects a second", "event p50, us", "event p99.9, us"],
        [[f"{rate:,}" if rate else "no limit", rate_of(game), f"{game['p50_us']:,.1f}",
          f"{game['p999_us']:,.1f}"] for rate, game in games])


PARTS = {"client": client}
