"""Prints how the CPU's own route scales from one thread to all, on cases bound by arithmetic.

    python3 bench/cpu/scaling.py [build/solvent]

A virtual machine may show two threads of one core as two cores. So what the cores allow is measured
too, as the speed-up of as many separate processes with one thread each.
"""

from __future__ import annotations

import csv
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

#: Operation, size, and matrices for each thread.
CASES = [("eigh", 16, 4096), ("svd", 16, 4096), ("eigh", 32, 1024), ("svd", 32, 1024)]


def microseconds_each(program: str, operation: str, n: int, batch: int, threads: int) -> float:
    flags = f"--device cpu --route own --no-peers --dtype float32 --op {operation} --size {n}"
    done = subprocess.run(
        [program, "bench", *flags.split(), "--batch", str(batch), "--csv"],
        env={**os.environ, "SOLVENT_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return 1000 * float(next(csv.DictReader(done.stdout.splitlines()))["ms"]) / batch


def microseconds_apart(program: str, operation: str, n: int, batch: int, processes: int) -> float:
    with ThreadPoolExecutor(processes) as pool:
        runs = [
            pool.submit(microseconds_each, program, operation, n, batch, 1)
            for _ in range(processes)
        ]
    return 1 / sum(1 / run.result() for run in runs)


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "build/solvent"
    threads = int(os.environ.get("SOLVENT_NUM_THREADS") or len(os.sched_getaffinity(0)))
    print(f"{threads} threads, in float32\n")
    print("| Case | us a matrix, 1 thread | Speed-up | Of separate processes | Share |")
    print("|---|--:|--:|--:|--:|")
    for operation, n, each in CASES:
        one = microseconds_each(program, operation, n, each, 1)
        many = microseconds_each(program, operation, n, each * threads, threads)
        apart = microseconds_apart(program, operation, n, each, threads)
        cells = f"{one:.3g} | {one / many:.1f}x | {one / apart:.1f}x | {apart / many:.0%}"
        print(f"| {operation}, {each * threads} x {n} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
