"""Times the six factorizations on one core, and prints tables.

    cmake --build build --target cpu_contenders && python3 -m bench.cpu peers

Suites: `peers` has every peer that is installed, on large batches of small matrices. `numpy` has
the ratio to NumPy over sizes and batches. `routes` has LAPACK's time over that of our kernels.

Exit status: 0; 1 if a result was wrong; 2 for bad usage.
"""

from __future__ import annotations

import argparse
import importlib.util
import math
import os
import statistics
import sys
import time
from pathlib import Path

# The libraries read these when they are loaded.
for variable in ("SOLVENT", "OPENBLAS", "MKL", "OMP"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"

from ..scoreboard.table import digits, table
from ..usage import exiting_on_errors
from . import contenders
from .cases import OPERATIONS, Case, is_right, make_case
from .contenders import Contender

SIZES = {
    "peers": [3, 4, 8, 16, 32],
    "numpy": [1, 2, 3, 5, 8, 12, 16, 24, 33, 48, 64, 100, 128, 200, 256, 512, 1024, 2048],
    "routes": [4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192],
}
#: The elements of a large batch, which is then larger than a core's own cache.
ELEMENTS = 1 << 20
#: Shorter calls are repeated for this long.
LEAST_SECONDS = 0.002


def counts(text: str) -> list[int]:
    numbers = [int(word) for word in text.split(",")]
    if min(numbers) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return numbers


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python3 -m bench.cpu",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suite", choices=SIZES)
    add("--op", nargs="+", choices=OPERATIONS, default=OPERATIONS)
    add("--dtype", nargs="+", choices=("float32", "float64"), default=("float32", "float64"))
    add("--size", type=counts, metavar="LIST")
    add("--batch", type=counts, default=[1, 2, 4, 16, 256], metavar="LIST", help="not for peers")
    add("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    add("--openblas", metavar="FILE", help="with 32-bit integers, for the plain loop")
    add("--mkl", metavar="FILE", help="libmkl_rt.so, for the plain loop and the compact routines")
    add("--modules", type=Path, default="build/bench", metavar="DIR", help="of cpu_contenders")
    return parser


def measure(entrants: dict[str, Contender], case: Case, rounds: int) -> dict[str, float]:
    """The least ns a matrix of each, taking turns. Raises ArithmeticError for a wrong result."""
    calls = {name: call for name, prepare in entrants.items() if (call := prepare(case))}
    repeats = dict.fromkeys(calls, 1)
    best = dict.fromkeys(calls, math.inf)
    for round_ in range(rounds + 2):
        for name, call in calls.items():
            start = time.thread_time()
            results = call(repeats[name])
            seconds = (time.thread_time() - start) / repeats[name]
            if round_ == 0 and not is_right(case, results):
                raise ArithmeticError(f"{name}'s {case.operation} is wrong at n = {case.n}")
            del results
            repeats[name] = math.ceil(LEAST_SECONDS / max(seconds, 1e-7))
            best[name] = min(best[name], seconds)
        if round_ > 0 and min(best.values()) > 0.5:
            break
    return {name: 1e9 * seconds / len(case.a) for name, seconds in best.items()}


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def run_peers(arguments: argparse.Namespace) -> None:
    modules = arguments.modules
    peers: dict[str, Contender] = {"NumPy": contenders.numpy, "Eigen": contenders.eigen(modules)}
    if importlib.util.find_spec("torch"):
        peers["PyTorch"] = contenders.pytorch
    if arguments.openblas:
        peers["OpenBLAS"] = contenders.lapack_loop(modules, arguments.openblas)
    if arguments.mkl:
        peers["MKL"] = contenders.lapack_loop(modules, arguments.mkl)
        peers["MKL compact"] = contenders.compact(modules, arguments.mkl)
    entrants = {"Solvent": contenders.solvent(modules), **peers}

    print(table(["n", "Type", "ns a matrix", *entrants, "Over NumPy", "Over the fastest"], []))
    means = []
    for n in arguments.size:
        for dtype in arguments.dtype:
            ratios = []
            for operation in arguments.op:
                case = make_case(operation, dtype, max(ELEMENTS // n**2, 1), n)
                ns = measure(entrants, case, arguments.rounds)
                fastest = min(ns[name] for name in ns if name in peers)
                ratios.append((ns["NumPy"] / ns["Solvent"], fastest / ns["Solvent"]))
                times = (digits(ns[name]) if name in ns else "-" for name in entrants)
                print_row(n, dtype, operation, *times, *(f"{digits(x)}x" for x in ratios[-1]))
            columns = zip(*ratios, strict=True)
            means.append(
                [str(n), dtype, *(f"{digits(statistics.geometric_mean(x))}x" for x in columns)]
            )
    print("\n" + table(["n", "Type", "Mean over NumPy", "Mean over the fastest"], means))


def run_pair(arguments: argparse.Namespace, ours: Contender, other: Contender) -> None:
    """A batch is left out if it has over four times ELEMENTS, unless it is one matrix."""
    print(table(["Operation", "Type", "Batch", *map(str, arguments.size)], []))
    for operation in arguments.op:
        for dtype in arguments.dtype:
            for batch in arguments.batch:
                cells = []
                for n in arguments.size:
                    if batch > 1 and batch * n**2 > 4 * ELEMENTS:
                        cells.append("-")
                        continue
                    case = make_case(operation, dtype, batch, n)
                    ns = measure({"Solvent": ours, "the other": other}, case, arguments.rounds)
                    cells.append(f"{ns['the other'] / ns['Solvent']:.2f}")
                print_row(operation, dtype, batch, *cells)


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    arguments.size = arguments.size or SIZES[arguments.suite]
    modules = arguments.modules = arguments.modules.resolve()
    with exiting_on_errors(parser, "bench.cpu", target="cpu_contenders"):
        if arguments.suite == "peers":
            run_peers(arguments)
        elif arguments.suite == "numpy":
            run_pair(arguments, contenders.solvent(modules), contenders.numpy)
        else:
            own, vendor = (contenders.solvent(modules, route) for route in ("own", "vendor"))
            run_pair(arguments, own, vendor)
    return 0


if __name__ == "__main__":
    sys.exit(main())
