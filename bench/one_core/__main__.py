"""Times SpMM in float32 on one core, beside SciPy and Eigen, and prints a table.

    cmake --build build --target one_core && python3 -m bench.one_core

Exit status: 0; 1 if a result was wrong; 2 for bad usage.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from ..scoreboard.table import digits, table
from ..usage import exiting_on_errors
from .contenders import Dense, Multiply, Solvent, load_peers

TARGETS = {"SciPy": 2, "Eigen": 1}
CLOCKS = {"thread": time.thread_time, "wall": time.perf_counter}
#: In eps times the sum of an element's terms' magnitudes.
ERROR_LIMIT = 16


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def counts(text: str) -> list[int]:
    return [count(word) for word in text.split(",")]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python3 -m bench.one_core",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, usual = parser.add_argument, " (default: %(default)s)"
    add("--graph", default="uniform,skewed,mesh", metavar="LIST", help="or large" + usual)
    add("--nodes", default="125000", metavar="N", help="of each graph" + usual)
    add("--width", default="16,64,128", type=counts, metavar="LIST", help="columns" + usual)
    add("--rounds", default=5, type=count, metavar="N", help="timed calls of each" + usual)
    add("--clock", default="thread", choices=CLOCKS, help="wall for an idle machine" + usual)
    add("--modules", default="build/bench", type=Path, metavar="DIR", help="of one_core" + usual)
    return parser


def measure(
    contenders: dict[str, Multiply],
    matrix: csr_array,
    x: Dense,
    rounds: int,
    clock: Callable[[], float],
) -> dict[str, float]:
    """The median ms of each. Raises ArithmeticError for a wrong result."""
    rows = np.random.default_rng(1).integers(len(x), size=64)
    rows[:3] = 0, len(x) - 1, np.diff(matrix.indptr).argmax()
    sample = matrix[rows].astype(np.float64)
    exact = sample @ x
    allowed = ERROR_LIMIT * np.finfo(np.float32).eps * (abs(sample) @ abs(x))
    y = np.full_like(x, np.nan)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, multiply in contenders.items():
            y[rows] = np.nan
            start = clock()
            multiply(matrix, x, y)
            times[name].append(1000 * (clock() - start))
            if not (abs(y[rows] - exact) <= allowed).all():
                raise ArithmeticError(f"{name}'s result is wrong at k = {x.shape[1]}")
    return {name: statistics.median(its) for name, its in times.items()}


def ratio_cell(ms: dict[str, float], peer: str) -> str:
    if not (ms[peer] and ms["Solvent"]):  # too short for the clock
        return "-"
    ratio = ms[peer] / ms["Solvent"]
    return f"{digits(ratio)}x" if ratio >= TARGETS[peer] else f"**{digits(ratio)}x (missed)**"


def run(arguments: argparse.Namespace) -> None:
    solvent = Solvent(arguments.modules)
    peers, versions = load_peers(arguments.modules)
    contenders = {"Solvent": solvent.multiply, **peers}
    random = np.random.default_rng(1)
    print(f"{versions}; ms by the {arguments.clock} clock\n")
    print(table(["Case", "Entries", *contenders, *(f"Ratio to {name}" for name in peers)], []))
    for graph in arguments.graph.split(","):
        matrix = solvent.make_graph(graph, arguments.nodes, random)
        for k in arguments.width:
            x = random.random((matrix.shape[1], k), np.float32) * 2 - 1
            ms = measure(contenders, matrix, x, arguments.rounds, CLOCKS[arguments.clock])
            cells = [f"{graph}, k = {k}", f"{matrix.nnz:,}", *map(digits, ms.values())]
            print("|", " | ".join([*cells, *(ratio_cell(ms, p) for p in peers)]), "|", flush=True)


def main() -> int:
    parser = make_parser()
    with exiting_on_errors(parser, "one_core", target="one_core"):
        run(parser.parse_args())
    return 0


if __name__ == "__main__":
    sys.exit(main())
