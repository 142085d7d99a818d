"""What the command lines of the CPU's benchmarks share."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def exiting_on_errors(parser: argparse.ArgumentParser, name: str, target: str) -> Iterator[None]:
    """Exits with 1 for a wrong result, and 2 for bad usage. `target` builds the contenders."""
    try:
        yield
    except ArithmeticError as error:
        parser.exit(1, f"{name}: {error}\n")
    except OSError as error:
        parser.exit(2, f"{name}: {error}; build the target {target}, or give --modules\n")
    except (MemoryError, ValueError) as error:
        parser.exit(2, f"{name}: {error}\n")
