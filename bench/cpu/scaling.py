"""Prints how the CPU's own route scales from one thread to all, on cases bound by arithmetic.

    python3 bench/cpu/scaling.py [build/solvent]

The share is the speed-up over the number of physical cores that the process may use.
"""

from __future__ import annotations

import csv
import os
import subprocess
import sys
from pathlib import Path

#: Operation, size, and matrices for each thread.
CASES = [("eigh", 16, 4096), ("svd", 16, 4096), ("eigh", 32, 1024), ("svd", 32, 1024)]


def core_of(processor: int) -> str:
    topology = Path(f"/sys/devices/system/cpu/cpu{processor}/topology/thread_siblings_list")
    return topology.read_text() if topology.exists() else str(processor)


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


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "build/solvent"
    processors = os.sched_getaffinity(0)
    threads = int(os.environ.get("SOLVENT_NUM_THREADS") or len(processors))
    cores = min(threads, len({core_of(processor) for processor in processors}))
    print(f"{threads} threads on {cores} physical cores, in float32\n")
    print(
        "| Case | us a matrix, 1 thread | All threads | Speed-up | Share |\n|---|--:|--:|--:|--:|"
    )
    for operation, n, each in CASES:
        one = microseconds_each(program, operation, n, each, 1)
        many = microseconds_each(program, operation, n, each * threads, threads)
        cells = f"{one:.3g} | {many:.3g} | {one / many:.1f}x | {one / many / cores:.0%}"
        print(f"| {operation}, {each * threads} x {n} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
