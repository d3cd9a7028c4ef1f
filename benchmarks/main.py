"""Measures numberhub beside Redis and Valkey, and prints the tables of docs/performance.md."""

import argparse
import os
import resource
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import allocator
import cluster
import compare
import scale
import wide
from harness import Bench, output_of

OTHER_PARTS = {**scale.PARTS, **wide.PARTS, **allocator.PARTS, **cluster.PARTS}
PARTS = [*compare.PARTS, *OTHER_PARTS]


def find_peers(named: list[str]) -> dict[str, str]:
    on_path = [shutil.which(name, path=folder)
               for folder in os.get_exec_path() for name in ("redis-server", "valkey-server")]
    peers = {}
    for program in filter(None, [*on_path, *named]):
        found = shutil.which(program) or sys.exit(f"bench: there is no program {program}")
        words = output_of([found, "--version"]).split()
        version = next(word[2:] for word in words if word.startswith("v="))
        peers[f"{words[0]} {version}"] = os.path.abspath(found)
    return peers or sys.exit("bench: found no redis-server or valkey-server")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__,
        epilog="The peers are every redis-server and valkey-server on PATH, and the programs"
               " that BENCH_PEERS names, with colons between them.")
    parser.add_argument("--bin", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART",
                        help=f"run only these of: {', '.join(PARTS)}")
    parser.add_argument("--seconds", type=float, default=1.2,
                        help="length of a run; some parts take a third of it (default 1.2)")
    parser.add_argument("--rounds", type=int, default=3, help="runs for a median (default 3)")
    parser.add_argument("--data", type=Path,
                        help="a folder on the disk to measure (default: the build folder)")
    parser.add_argument("--chart", type=Path,
                        help="the SVG file to draw (default: bench.svg in the build folder)")
    options = parser.parse_args()
    options.bin = options.bin.resolve()
    options.data = (options.data or options.bin.parent).resolve()
    options.chart = options.chart or options.bin.parent / "bench.svg"
    if options.rounds < 1 or not options.seconds >= 0.3:
        parser.error("--rounds must be at least 1, and --seconds at least 0.3")
    for folder in (options.data, options.chart.parent):
        if not folder.is_dir():
            parser.error(f"there is no folder {folder}")
    return options


def main() -> None:
    options = parse_options()
    # Leaving by an exception stops the servers.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, frame: sys.exit(128 + received))
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("bench: two cores are needed, one for the server and one for the load")
    os.sched_setaffinity(0, cores[1:])
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    peers = find_peers(os.environ.get("BENCH_PEERS", "").split(":"))

    with tempfile.TemporaryDirectory(dir=options.data) as folder:
        bench = Bench(options.bin, Path(folder), peers, cores[0], cores[-1], options.seconds,
                      options.rounds)
        compare.compare(bench, options.only, options.chart)
        for name, part in OTHER_PARTS.items():
            if name in options.only:
                print(f"{name}...", file=sys.stderr)
                part(bench)


if __name__ == "__main__":
    main()
