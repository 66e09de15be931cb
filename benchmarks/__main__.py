"""python -m benchmarks [NAME…] [--quick] [--repeat N] [--write]"""

import argparse
import sys
import time
from importlib import import_module

from benchmarks import results
from benchmarks.figure import Figure, medians
from benchmarks.publish import publish
from benchmarks.table import table

WORKLOADS = (
    *("burst", "distinct", "large", "postgres", "steady", "scripts", "agents", "webhooks"),
    *("create", "command", "idle", "memory", "heartbeat", "home", "files"),
    *("scaling", "downtime", "pruning"),
)


def main() -> None:
    options = _options()
    names = options.names or (() if options.write else WORKLOADS)
    figures: list[Figure] = []
    try:
        for name in names:
            figures += _run(name, options.quick, options.repeat)
    finally:
        if figures:
            print(table(figures))
    if options.write:
        saved = results.load()
        if not saved:
            sys.exit("There are no figures to write. Run the benchmarks first.")
        publish({name: saved[name] for name in WORKLOADS if name in saved})


def _run(name: str, quick: bool, repeat: int) -> list[Figure]:
    start, workload = time.monotonic(), import_module(f"benchmarks.workloads.{name}")
    repeats = 1 if getattr(workload, "ONCE", False) else repeat
    figures = medians([figure for __ in range(repeats) for figure in workload.measure(quick)])
    if not quick:
        results.save(name, figures, repeats)
    print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    return figures


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Time Hourhand beside its references."
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(WORKLOADS)}")
    parser.add_argument("--quick", action="store_true", help="use small sizes, and save nothing")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="give medians of N")
    parser.add_argument(
        "--write",
        action="store_true",
        help="put the saved figures into docs/performance.md, running only the workloads named",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in WORKLOADS]:
        parser.error(f"there is no workload {unknown[0]}; choose from {', '.join(WORKLOADS)}")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    if options.quick and options.write:
        parser.error("--quick saves nothing, so there would be nothing to --write")
    return options


if __name__ == "__main__":
    main()
