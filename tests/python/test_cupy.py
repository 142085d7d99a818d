"""What is special to CuPy."""

import numpy as np
import pytest
from kinds import KINDS
from sparse_kinds import SPARSE_KINDS, example
from support import assert_same, definite, random

from solvent import linalg, sparse

cupy = pytest.importorskip("cupy")
A = definite(2, 3, 3, dtype="float32")
SPIN = """extern "C" __global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}"""


@pytest.fixture(params=["cupy_gpu"])
def gpu(request):
    return KINDS[request.param]()


def test_work_follows_the_current_stream_without_waiting(gpu):
    ready, spin = gpu.make(A), cupy.RawKernel(SPIN, "spin")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        # The first round loads kernels and fills the pool, either of which may wait.
        for cycles in (1, 500_000_000):
            a = cupy.zeros_like(ready)
            cupy.cuda.runtime.deviceSynchronize()
            spin((1,), (1,), (np.int64(cycles),))
            a[...] = ready
            inverse, _ = linalg.inv(a, return_status=True)
            waited = stream.done
        assert not waited
        assert_same(gpu.read(inverse), np.linalg.inv(A))


def test_a_plan_outlives_the_stream_that_it_was_made_on(gpu):
    given, y = example("csr"), random(6, 4, dtype="float32")
    with cupy.cuda.Stream(non_blocking=True):
        plan = sparse.Plan(SPARSE_KINDS["cupy_gpu"]().make(given))
    assert_same(gpu.read(plan.spmm(given.data, y)), given @ y)


def test_results_and_scratch_come_from_cupys_pool(gpu):
    values = definite(64, 48, 48, dtype="float32")
    a, pool = gpu.make(values), cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        sign, _ = linalg.slogdet(a)
    assert 0 < pool.used_bytes() < values.nbytes <= pool.total_bytes()
    assert_same(gpu.read(sign), np.linalg.slogdet(values).sign)
