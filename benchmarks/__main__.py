"""python -m benchmarks [NAME…] [--quick] [--repeat N]"""

import argparse
import sys
import time
from importlib import import_module

from benchmarks.figure import medians
from benchmarks.table import table

WORKLOADS = ("burst", "distinct", "large", "postgres")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(WORKLOADS))
    parser.add_argument("--quick", action="store_true", help="small sizes")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="give medians of N")
    options = parser.parse_args()
    figures = []
    for name in options.names or WORKLOADS:
        start, workload = time.monotonic(), import_module(f"benchmarks.workloads.{name}")
        for __ in range(options.repeat):
            figures += workload.measure(options.quick)
        print(f"{name}: {time.monotonic() - start:.0f} s", file=sys.stderr)
    print(table(medians(figures)))


if __name__ == "__main__":
    main()
