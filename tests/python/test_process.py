"""Imports, threads and memory."""

import os
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from support import assert_same, definite

from solvent import linalg, matmul, sparse


def test_nothing_is_imported_but_numpy():
    program = """
import sys, solvent
solvent.linalg.lu_factor([[1, 2], [3, 4]])
solvent.matmul([1, 2], [3, 4.0])
try:
    solvent.sparse.spmm([[1]], [1])
except TypeError:
    pass
print(*{"torch", "cupy", "jax", "paddle", "dask", "scipy"} & set(sys.modules), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b""


def test_the_number_of_threads_changes_no_bit():
    # Each batch leaves one matrix over when it is cut into vectors.
    program = """
import sys, numpy as np
from solvent import linalg
for batch, n in (97, 8), (33, 20), (4097, 3):
    a = np.random.default_rng(0).standard_normal((batch, n, n))
    for x in linalg.svd(a)[0], linalg.polar(a)[0], linalg.spd_power(a @ a.swapaxes(1, 2), 0.5):
        sys.stdout.buffer.write(x.tobytes())
"""

    def results(threads):
        settings = {"SOLVENT_ROUTE": "own", "SOLVENT_NUM_THREADS": str(threads)}
        return subprocess.check_output([sys.executable, "-c", program], env=os.environ | settings)

    assert len({results(threads) for threads in (1, 2, 5)}) == 1


@pytest.mark.parametrize("name", ["svd", "matmul", "spmm"])
def test_the_gil_is_released(name):
    a, seen, interrupted = definite(60, 60), threading.Event(), []
    plan, values = sparse.Plan(scipy.sparse.csr_array(a)), a.ravel()
    call = {
        "svd": lambda: linalg.svd(a),
        "matmul": lambda: matmul(a, a),
        "spmm": lambda: plan.spmm(values, a),
    }[name]

    def work():
        for _ in range(20000):
            call()
            if seen.is_set():
                return interrupted.append(True)

    # Threads now change only where one of them lets go.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        seen.set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert interrupted


def test_threads_get_their_own_results():
    a, results = definite(50, 4, 4), {}

    def work(scale):
        results[scale] = [linalg.inv(scale * a) for _ in range(20)]

    workers = [threading.Thread(target=work, args=(scale,)) for scale in (1, 2, 3, 4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    for scale in (1, 2, 3, 4):
        for inverse in results[scale]:
            assert_same(inverse, np.linalg.inv(scale * a))


def test_a_strided_input_is_not_copied():
    a = definite(4000, 8, 8)[::-2, ::2, ::2]
    tracemalloc.start()
    result = linalg.det(a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.nbytes <= peak < 2 * result.nbytes


def test_calls_keep_no_reference():
    a = definite(3, 3)
    before = sys.getrefcount(a)
    values, vectors = linalg.eigh(a)
    fresh = np.empty(3)
    assert sys.getrefcount(a) == before
    assert sys.getrefcount(values) == sys.getrefcount(vectors) == sys.getrefcount(fresh)


def test_every_size_is_served_without_lapack():
    program = """
import numpy as np
from numpy.testing import assert_allclose
from solvent import linalg, matmul

a = np.random.default_rng(1).standard_normal((210, 210))
h = a + a.T + 60 * np.eye(210)
for name in "cholesky", "inv", "slogdet", "eigvalsh", "svdvals", "pinv", "matrix_rank":
    assert_allclose(getattr(linalg, name)(h), getattr(np.linalg, name)(h), atol=1e-10)
(q, r), (w, v), (u, s, vh) = linalg.qr(h), linalg.eigh(h), linalg.svd(h)
for product in matmul(q, r), v * w @ v.T, u * s @ vh:
    assert_allclose(product, h, atol=1e-10)
for x in linalg.solve(h, a), linalg.lstsq(h, a)[0]:
    assert_allclose(h @ x, a, atol=1e-10)
"""
    environment = os.environ | {"SOLVENT_LAPACK": "/absent/liblapack.so"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
