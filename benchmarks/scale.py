"""Millions of registrations: their memory, the time to restart, and the pauses that they cause."""

import statistics
import sys
import time
from collections.abc import Callable

from harness import Bench, Hub, Peer, Server, milliseconds, print_table, wait_until

MILLION = 1_000_000
CONFIGURATION = "[zones.world]\nmax = 4294967295\n"
DAY_MS = 86_400_000
# The fewest numbers that a commit adds to a snapshot under way.
SNAPSHOT_PIECE = 1024


def expect(found: int, wanted: int, what: str) -> None:
    if found != wanted:
        sys.exit(f"bench: {what} is {found}, not {wanted}")


def footprint(bench: Bench, server: Server, count: int) -> list[str]:
    with server:
        empty = server.memory()
        bench.fill(server, count, redis_numbers=count)
        each = (server.memory() - empty) / count
        restarts = []
        for _ in range(bench.rounds):
            server.kill()
            restarts.append(server.start())
        if isinstance(server, Hub):
            expect(server.registered(), count, "the count of registrations after a restart")
    return [server.name, f"{count:,}", f"{each:.0f}", f"{statistics.median(restarts):.2f}"]


def memory_and_restart(bench: Bench) -> None:
    rows = [footprint(bench, Hub(bench, CONFIGURATION), count) for count in (MILLION, 10 * MILLION)]
    rows += [footprint(bench, Peer(bench, name), MILLION) for name in bench.peers]
    print_table("Resident memory with 16-byte keys, and the time from kill -9 to ready",
                ["server", "registrations", "bytes each", "restart, s"], rows)


def pauses_at(bench: Bench, count: int) -> dict[str, float]:
    """Returns, for each action, the longest wait that it caused another client of the zone."""
    waits = {}
    # The snapshot is put off until the restart.
    hub = Hub(bench, f"{CONFIGURATION}[server]\nsnapshot_bytes = {2**40}\n")

    def during(title: str, action: Callable[[], object]) -> None:
        with bench.meanwhile(hub, connections=1, depth=1, held=1) as probe:
            action()
        waits[title] = probe["max_us"]

    def sweep(released: int, **fields: object) -> None:
        expect(hub.ask("POST", "/sweep", **fields)["released"], released, f"a sweep by {fields}")

    def await_snapshot() -> None:
        # Each of the other client's requests is one commit.
        end = hub.seq() + count // SNAPSHOT_PIECE
        wait_until(lambda: hub.seq() > end, "a snapshot", 0.1)

    with hub:
        lease = hub.ask("POST", "/leases", owner="bulk", ttl_ms=DAY_MS)["lease"]
        during("nothing", lambda: time.sleep(0.5))
        during("registering them all", lambda: bench.fill(hub, count, lease=lease))
        bench.fill(hub, 1000, tag="few")
        for title, path in [
                ("`/metrics`", "/metrics"),
                ("`list`, a page of 10,000", "/v1/zones/world/numbers?limit=10000"),
                ("`list` by a tag that 1,000 have", "/v1/zones/world/numbers?tag=few"),
                ("`list` by an age that none has",
                 f"/v1/zones/world/numbers?older_than_ms={DAY_MS}")]:
            during(title, lambda: hub.fetch("GET", path))
        during("`sweep` by a tag that 1,000 have", lambda: sweep(1000, tag="few"))

        hub.kill()
        hub.configure(CONFIGURATION)
        hub.start()
        during("a snapshot", await_snapshot)
        during("takeover of a lease that holds them all",
               lambda: hub.ask("POST", "/leases", owner="bulk", ttl_ms=1500, takeover="keep"))
        during("expiry of that lease",
               lambda: wait_until(lambda: hub.registered() < 1000, "an expiry", 0.1))
        bench.fill(hub, count, tag="all")
        during("`sweep` of them all", lambda: sweep(count, tag="all"))
    return waits


def pauses(bench: Bench) -> None:
    small, large = pauses_at(bench, MILLION), pauses_at(bench, 10 * MILLION)
    print_table("The longest wait in ms of a client that sends one request at a time",
                ["while its zone does", "1,000,000 held", "10,000,000 held"],
                [[title, milliseconds(small[title]), milliseconds(large[title])]
                 for title in small])


PARTS = {"memory": memory_and_restart, "pauses": pauses}
