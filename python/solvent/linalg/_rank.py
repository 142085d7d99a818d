"""The functions that decide a rank: least squares, pseudo-inverses, and the rank itself."""

import enum
import functools
import math
from typing import Any

import numpy as np

from solvent._core import Plan
from solvent._cutoff import default_rcond
from solvent._libraries import gather_one, gather_two
from solvent._libraries.base import Array, Library, type_name
from solvent._libraries.numpy import NUMPY, wrap_like
from solvent.linalg import _composed
from solvent.linalg._call import ALL_FAILURES, STATUS_NOT_FINITE, Failure, Task, execute, finish
from solvent.linalg._spectral_tasks import SVD_HEADLINE, SVDVALS

_SINGLE_EPSILON, _DOUBLE_EPSILON = 2.0**-23, 2.0**-52


class _Default(enum.Enum):
    NO_VALUE = enum.auto()


class _LstsqTask(Task):
    def fail(self, library: Library, failure: Failure, a: Array) -> None:
        if failure.status == STATUS_NOT_FINITE:
            # NumPy raises for a non-finite a, but not for b, and the status does not tell which.
            in_a = library.run(SVDVALS.plan, False, (a,))[-1]
            if in_a is None:
                return
            place, status, cause = in_a
            failure = Failure((0,) * (len(failure.place) - len(place)) + place, status, cause)
        raise failure.error(library, f"{SVD_HEADLINE} in Linear Least Squares")


@functools.lru_cache(maxsize=64)
def _lstsq_task(rcond: float | None, singular_values: bool) -> Task:
    return _LstsqTask(Plan("lstsq", ALL_FAILURES, rcond=rcond, singular_values=singular_values))


@functools.lru_cache(maxsize=64)
def _task(operation: str, rcond: float | None, atol: float = 0.0) -> Task:
    return Task(Plan(operation, ALL_FAILURES, rcond=rcond, atol=atol), SVD_HEADLINE)


_DEFAULT_RANK = _task("matrix_rank", None)


def _epsilon(a: Array) -> float:
    return _SINGLE_EPSILON if type_name(a.dtype) in ("float32", "complex64") else _DOUBLE_EPSILON


def _default_of(operation: str, a: Array) -> float:
    return default_rcond(operation, _epsilon(a), max(a.shape[-2:], default=0))


def _suits_a_plan(tolerance: Any) -> bool:
    return isinstance(tolerance, int | float | np.floating) and bool(0 <= tolerance < math.inf)


def lstsq(
    a: Array,
    b: Array,
    rcond: float | None = None,
    *,
    singular_values: bool = True,
    return_status: bool = False,
) -> Any:
    """The x of least norm among those that minimise |a x - b|, for any shape and rank.

    `a` is (..., m, n), and `b` is one vector (m,) or matrices (..., m, k). Singular values at or
    below `rcond` times the largest count as zero; the default is eps * max(m, n), but at most
    sqrt(eps).

    Returns:
        x: (..., n), or (..., n, k).
        residuals: Squared norms (..., k). Unless rank = n < m they are empty, as in NumPy; but in
            a batch, or with `return_status`, they are NaN.
        rank: (...).
        s: The singular values of `a`; None with `singular_values=False`, which is faster.

    Raises:
        LinAlgError: `a` is not finite, or the iteration did not converge.
    """
    library, matrices, sides = gather_two(a, b)
    if rcond is not None:
        rcond = float(rcond)
        if rcond <= 0 or rcond >= 1:  # LAPACK's rule, on which rcond=-1 relies.
            rcond = _epsilon(matrices) / 2
    task = _lstsq_task(rcond, bool(singular_values))
    results = execute(library, task, return_status, matrices, sides)
    x, residuals, rank = results[:3]
    if library is NUMPY:
        x, residuals = wrap_like(b, x), wrap_like(b, residuals)
    s = results[3] if singular_values else None
    return finish((x, residuals, rank, s), results[-1], return_status)


def pinv(
    a: Array,
    rcond: Array = None,
    hermitian: bool = False,
    *,
    rtol: Array = _Default.NO_VALUE,
    return_status: bool = False,
) -> Array:
    """The pseudo-inverses (..., n, m) of matrices (..., m, n).

    Singular values at or below `rcond`, or `rtol`, times the largest count as zero. Either is a
    number or one for each matrix. The default is 1e-15 in double precision, and that of `lstsq`
    in single; `rtol=None` means eps * max(m, n). With `hermitian`, only the lower triangle is read.

    Raises:
        LinAlgError: A matrix is not finite, or the iteration did not converge.
    """
    if rcond is not None and rtol is not _Default.NO_VALUE:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    library, array = gather_one(a)
    if rcond is None:
        if rtol is _Default.NO_VALUE:
            # NumPy computes single precision in double, where 1e-15 is above the rounding errors.
            rtol = 1e-15 if _epsilon(array) == _DOUBLE_EPSILON else _default_of("pinv", array)
        rcond = _default_of("matrix_rank", array) if rtol is None else rtol
    if not hermitian and _suits_a_plan(rcond):
        inverse, status = execute(library, _task("pinv", float(rcond)), return_status, array)
    else:
        inverse, status = _composed.pinv(library, array, rcond, hermitian, return_status)
        inverse = library.restore(inverse, array)
    return finish(wrap_like(a, inverse), status, return_status)


def matrix_rank(
    A: Array,
    tol: Array = None,
    hermitian: bool = False,
    *,
    rtol: Array = None,
    return_status: bool = False,
) -> Array:
    """How many singular values of each matrix exceed `tol`, or else `rtol` times the largest.

    Either is a number or one for each matrix; by default `rtol` is eps * max(m, n). With
    `hermitian`, only the lower triangle is read. A failed matrix has rank -1.

    Raises:
        LinAlgError: A matrix is not finite, or the iteration did not converge.
    """
    if rtol is not None and tol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    library, array = gather_one(A)
    if array.ndim < 2:
        nonzero = (library.operable(array) != 0).any()
        # NumPy gives an int, which a compiler could not trace.
        is_numpy = isinstance(nonzero, np.bool_)
        return finish(int(nonzero) if is_numpy else nonzero * 1, 0, return_status)
    if tol is None and rtol is None and not hermitian:
        rank, status = execute(library, _DEFAULT_RANK, return_status, array)
        return finish(library.widen_ranks(rank), status, return_status)
    relative = tol is None
    if relative:
        tol = _default_of("matrix_rank", array) if rtol is None else rtol
    if not hermitian and _suits_a_plan(tol):
        rcond, atol = (float(tol), 0.0) if relative else (0.0, float(tol))
        rank, status = execute(library, _task("matrix_rank", rcond, atol), return_status, array)
        rank = library.widen_ranks(rank)
    else:
        rank, status = _composed.matrix_rank(
            library, array, tol, relative, hermitian, return_status
        )
        rank = library.restore(rank, array)
    return finish(rank, status, return_status)
