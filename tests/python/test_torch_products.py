"""What is special to PyTorch in matmul and the sparse products."""

import gc

import numpy as np
import pytest
from kinds import KINDS
from sparse_kinds import SPARSE_KINDS, example
from support import assert_same, capturing, epilogue, random

from solvent import matmul, sparse

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* is in beta")
X, Y = random(5, 4, dtype="float32"), random(6, 4, dtype="float32")
BUSY_CYCLES = 500_000_000


@pytest.fixture(params=["torch_cpu", "torch_gpu"])
def kind(request):
    return KINDS[request.param]()


@pytest.fixture(params=["torch_gpu"])
def gpu(request):
    return SPARSE_KINDS[request.param]()


def test_a_gradient_is_never_dropped_silently():
    plain, parameter = torch.ones(3, 3), torch.ones(3, 3, requires_grad=True)
    for call in [
        lambda: matmul(plain, parameter),
        lambda: matmul(plain, plain, c=parameter),
        lambda: matmul(plain.numpy(), plain.numpy(), bias=parameter[0]),
        lambda: sparse.spmm(parameter.to_sparse(), plain),
        lambda: sparse.csr2coo(parameter.to_sparse_csr()),
        lambda: sparse.sddmm(plain.to_sparse(), plain, parameter),
        lambda: sparse.Plan(plain.to_sparse()).spmm(parameter.flatten(), plain),
    ]:
        assert call().requires_grad
        with torch.no_grad():
            assert not call().requires_grad
    for factor in (plain, plain.long()):
        with pytest.raises(RuntimeError, match="leaf Variable that requires grad"):
            matmul(factor, factor, out=parameter)
    with pytest.raises(TypeError, match="alpha must be a number"):
        matmul(plain, plain, alpha=parameter[0, 0])


def test_autograd_notices_a_write_to_out():
    saved = torch.ones(3, 3)
    loss = (saved * torch.ones(3, 3, requires_grad=True)).sum()
    matmul(torch.ones(3, 3), torch.ones(3, 3), out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_lazy_conjugate_as_out():
    a, out = random(3, 3, dtype="complex64"), torch.zeros(3, 3, dtype=torch.complex64).conj()
    assert matmul(torch.tensor(a).mH, a, out) is out
    assert_same(out.numpy(force=True), a.conj().T @ a)


def test_bfloat16(kind):
    ones = kind.make(np.ones((2, 257), "float32")).bfloat16()
    for dtype, expected in [(None, 256), (torch.float32, 257)]:
        result = matmul(ones, ones.T, dtype=dtype)
        assert result.dtype == (dtype or torch.bfloat16) and (result == expected).all()
    assert matmul(ones, ones.T.half()).dtype == torch.float32
    assert (matmul(ones, ones.T, c=-256) == 1).all()


def test_tf32_only_on_request(gpu):
    a = random(256, 256, dtype="float32")
    x, exact = gpu.dense.make(a), a.astype(float) @ a
    plain, rounded = (abs(gpu.dense.read(matmul(x, x, tf32=t)) - exact).max() for t in (0, 1))
    assert plain < 2e-4 and rounded < 0.1


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("batch", [(2,), (2, 3)], ids=["one", "two"])
def test_batches(kind, layout, batch):
    mask = np.random.default_rng(0).permuted(np.resize(np.arange(30) < 9, (*batch, 30)), axis=-1)
    dense = random(*batch, 5, 6, dtype="float32") * mask.reshape(*batch, 5, 6)
    s = torch.tensor(dense).to_sparse(layout=getattr(torch, f"sparse_{layout}"))
    s, y = s.to(kind.make(X).device), random(batch[-1], 6, 4, dtype="float32")
    assert_same(kind.read(sparse.spmm(s, y, c=X)), dense @ y + X)
    assert_same(kind.read(sparse.spmm(s, X, transpose_s=True)), dense.mT @ X)
    for result, wanted, expected in [
        (sparse.sddmm(s, X, y.mT, beta=2), s.layout, (dense != 0) * (X @ y.mT) + 2 * dense),
        (sparse.csr2coo(s), torch.sparse_coo, dense),
        (sparse.coo2csr(s), torch.sparse_csr, dense),
    ]:
        assert (result.layout, result.device) == (wanted, s.device)
        assert_same(result.cpu().to_dense().numpy(), expected)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_inference_mode(layout):
    given = example(layout)
    s = SPARSE_KINDS["torch_cpu"]().make(given)
    with torch.inference_mode():
        scores = sparse.sddmm(s, X, Y.T, alpha=0, beta=1)
        assert_same(sparse.spmm(scores, Y, torch.empty(5, 4)).numpy(), given @ Y)


def test_other_layouts():
    dense = torch.tensor(Y)
    assert_same(sparse.spmm(dense.to_sparse_bsr((2, 2)), X.T).numpy(), Y @ X.T)
    assert sparse.csr2coo(dense.to_sparse_csr()).is_coalesced()
    assert not sparse.csr2coo(dense.to_sparse_csc()).is_coalesced()
    with pytest.raises(ValueError, match="no dense one"):
        sparse.Plan(dense.to_sparse(1))
    with pytest.raises(ValueError, match="equally many entries"):
        sparse.Plan(torch.stack([dense, 0 * dense]).to_sparse())
    with pytest.raises(TypeError, match="float16 is unsupported"):
        sparse.spmm(dense.half().to_sparse(), dense.half().T)


def test_a_plan_serves_another_stream_and_may_be_dropped_meanwhile(gpu):
    given, stream = example("csr"), torch.cuda.Stream()
    s, other, y = gpu.make(given), gpu.make(example("csc")), gpu.dense.make(Y)
    plan = sparse.Plan(s)
    with torch.cuda.stream(stream):
        # The first round analyses, loads kernels and fills the allocator, which may wait.
        for cycles in (1, BUSY_CYCLES):
            values = torch.zeros_like(s.values())
            torch.cuda.synchronize()
            torch.cuda._sleep(cycles)
            values.copy_(s.values())
            result = matmul(plan.spmm(values, y), y.T)
            waited = stream.query()
    del plan
    sparse.Plan(other)  # It would get the memory, if that were free too soon.
    stream.synchronize()
    assert not waited
    assert_same(gpu.dense.read(result), given @ Y @ Y.T)


@pytest.fixture
def older_objects_uncollected():
    """Freeing what other tests have left behind, such as a graph, would spoil a capture."""
    gc.collect()
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.usefixtures("older_objects_uncollected")
@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_a_graph_captures_a_plan_and_outlives_it(gpu, layout):
    given = example(layout)
    s, x, y = gpu.make(given), gpu.dense.make(X), gpu.dense.make(Y)
    plans = [sparse.Plan(s), sparse.Plan(s)]

    def layer():
        return plans[0].spmm(plans[0].sddmm(x, y, transpose_y=True), y, c=x)

    layer()
    graph = torch.cuda.CUDAGraph()
    with capturing(graph):
        with pytest.raises(RuntimeError, match="solvent.sparse.Plan before"):
            sparse.spmm(s, y)
        result = layer()
        plans.clear()
        gc.collect()
    for _ in range(3):
        sparse.Plan(gpu.make(example("csc")))
    x *= 2
    graph.replay()
    assert_same(gpu.dense.read(result), (given.toarray() != 0) * (2 * X @ Y.T) @ Y + 2 * X)


@pytest.mark.parametrize("size", [4, 64])
def test_a_graph_captures_matmul(gpu, size):
    values = random(2, size, size, dtype="float32")
    a = gpu.dense.make(values)
    keywords = {"c": a[0], "bias": a[0, 0], "activation": "relu"}
    matmul(a, a, **keywords)
    graph = torch.cuda.CUDAGraph()
    with capturing(graph):
        result = matmul(a, a, **keywords)
    a *= 2
    graph.replay()
    expected = epilogue(4 * values @ values + 2 * values[0], 2 * values[0, 0], "relu")
    assert_same(gpu.dense.read(result), expected)
