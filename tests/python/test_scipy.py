"""The functions that follow scipy.linalg."""

import numpy as np
import pytest
import scipy.linalg
from support import DTYPES, assert_close, assert_same, definite, random

from solvent import linalg


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("sides", [(), (2,)])
def test_results(sides, dtype):
    a, b = random(4, 4, dtype=dtype), random(4, *sides, dtype=dtype, seed=1)
    factors = linalg.lu_factor(a)
    assert_same(factors, scipy.linalg.lu_factor(a))
    assert_same(linalg.lu_factor(a[:3]), scipy.linalg.lu_factor(a[:3]))
    for trans in (0, 1, 2):
        assert_same(linalg.lu_solve(factors, b, trans), scipy.linalg.lu_solve(factors, b, trans))

    for options in [(), ("T",), ("C", True), (2, False, True), (1, True, True), ("N", True)]:
        theirs = scipy.linalg.solve_triangular(a, b, *options)
        assert_same(linalg.solve_triangular(a, b, *options), theirs)

    hermitian = definite(4, 4, dtype=dtype)
    for lower in (False, True):
        pair = scipy.linalg.cho_factor(hermitian, lower)
        theirs = scipy.linalg.cho_solve(pair, b)
        assert_same(linalg.cholesky_solve(pair, b), theirs)
        factor = linalg.cholesky(hermitian, upper=not lower)
        assert_same(linalg.cholesky_solve(factor, b, upper=not lower), theirs)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(4, 4), (6, 3), (3, 6), (70, 40)])
def test_qr_pivoted(shape, dtype):
    batch = random(2, *shape, dtype=dtype)
    for mode, their_mode in [("reduced", "economic"), ("complete", "full")]:
        result = linalg.qr_pivoted(batch, mode)
        assert result._fields == ("Q", "R", "P")
        for a, *ours in zip(batch, *result, strict=True):
            assert_same(tuple(ours), scipy.linalg.qr(a, mode=their_mode, pivoting=True))


def test_qr_pivoted_of_failed_and_empty_matrices():
    batch = np.array([[[1, 3], [2, 4]], [[1, 3], [np.inf, 4]]])
    (q, r, p), status = linalg.qr_pivoted(batch, return_status=True)
    assert status.tolist() == [0, -1] and p.tolist() == [[1, 0], [0, 1]]
    assert_close(q[0] @ r[0], batch[0][:, p[0]])
    assert np.isnan(q[1]).all() and np.isnan(r[1]).all()

    assert linalg.qr_pivoted(np.ones((2, 0, 3))).P.tolist() == [[0, 1, 2]] * 2
    assert_same(linalg.qr_pivoted(np.ones((3, 0)), "complete").Q, np.eye(3))
    with pytest.raises(ValueError, match="use 'reduced' or 'complete'"):
        linalg.qr_pivoted(batch, "economic")


def test_batches_broadcast():
    a, b = definite(5, 1, 3, 3), random(4, 3, 2)
    x = np.linalg.solve(a, b)
    assert_same(linalg.lu_solve(linalg.lu_factor(a), b), x)
    assert_same(linalg.cholesky_solve(linalg.cholesky(a), b), x)
    assert_same(linalg.solve_triangular(a, b), np.linalg.solve(np.triu(a), b))


def test_lists():
    lu, piv = linalg.lu_factor([[0, 1], [2, 0]])
    assert_close(linalg.lu_solve((lu.tolist(), piv.tolist()), [3, 4]), [2, 3])
    assert_close(linalg.cholesky_solve(((2, 0), (0, 1)), [4, 1]), [1, 1])


def test_a_singular_matrix():
    ones = np.ones((2, 2))
    with pytest.warns(scipy.linalg.LinAlgWarning) as theirs:
        expected = scipy.linalg.lu_factor(ones)
    with pytest.warns(scipy.linalg.LinAlgWarning) as ours:
        assert_same(linalg.lu_factor(ones), expected)
    assert (str(ours[0].message), ours[0].filename) == (str(theirs[0].message), __file__)
    assert linalg.lu_factor(ones, return_status=True)[1] == 2
    assert np.isnan(linalg.lu_solve(expected, [1, 2])).all()
    with pytest.raises(scipy.linalg.LinAlgError, match="resolution failed at diagonal 1"):
        linalg.solve_triangular(np.diag([1, 0]), [1, 2], check_finite=False)


def test_check_finite():
    good, bad = np.eye(2), np.full((2, 2), np.inf)
    calls = [
        lambda **options: linalg.lu_factor(bad, **options)[0],
        lambda **options: linalg.lu_solve((good, [0, 1]), bad, **options),
        lambda **options: linalg.cholesky_solve(good, bad, **options),
        lambda **options: linalg.solve_triangular(bad, good, **options),
    ]
    for call in calls:
        with pytest.raises(ValueError, match="must not contain infs or NaNs"):
            call()
        assert np.isnan(call(check_finite=False)).all()
    with pytest.raises(ValueError, match=r"NaNs: matrix \[1\]"):
        linalg.lu_factor([np.ones((2, 2)), bad])


def test_unfit_arguments():
    with pytest.raises(ValueError, match="piv must hold row numbers"):
        linalg.lu_solve((np.eye(2), [0, 2]), [1, 2])
    with pytest.raises(TypeError, match="piv must hold integers"):
        linalg.lu_solve((np.eye(2), [0.0, 1.0]), [1, 2])
    with pytest.raises(ValueError, match="trans must be"):
        linalg.solve_triangular(np.eye(2), [1, 2], trans=3)
