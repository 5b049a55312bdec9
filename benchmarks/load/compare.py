"""Time descent and Polars on the same files, and check that they read the same values.

    go build -o load ./benchmarks/load
    python benchmarks/load/generate.py DIRECTORY
    python benchmarks/load/compare.py ./load DIRECTORY/*.csv

Each side gets the best of five runs, each in a new process, with the file in the page cache.
Polars leaves text and dates as strings, which is its fastest way.
"""

import json
import math
import subprocess
import sys
from pathlib import Path

import polars as pl

RUNS = 5
POLARS = """
import sys, time, polars
start = time.perf_counter()
table = polars.read_csv(sys.argv[1])
print(time.perf_counter() - start)
"""


def run(*command):
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def check(ours, path):
    theirs = pl.read_csv(path, try_parse_dates=True)
    assert ours["rows"] == theirs.height
    for name, total in ours["sums"].items():
        assert math.isclose(total, theirs[name].cast(pl.Float64).sum(), rel_tol=1e-9), name
    for name, levels in ours["levels"].items():
        assert levels == theirs[name].n_unique(), name


def main(load, paths):
    print("| file | MB | descent, s | Polars, s | ratio | streaming, s |\n|---|---|---|---|---|---|")
    for path in map(Path, paths):
        reads, peers, scans = zip(*[
            (run(load, path), run(sys.executable, "-c", POLARS, path), run(load, "-scan", path)) for _ in range(RUNS)
        ])
        check(reads[0], path)
        ours, scan = (min(result["seconds"] for result in results) for results in (reads, scans))
        size = path.stat().st_size / 1e6
        print(f"| {path.name} | {size:.0f} | {ours:.3f} | {min(peers):.3f} | {min(peers) / ours:.1f} | {scan:.3f} |")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
