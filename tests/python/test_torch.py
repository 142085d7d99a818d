"""What is special to PyTorch."""

import numpy as np
import pytest
from kinds import KINDS, Producer
from support import assert_same, capturing, definite, random

from solvent import linalg

torch = pytest.importorskip("torch")
A = definite(2, 3, 3, dtype="float32")
#: Keeps a stream busy for far longer than a call takes.
BUSY_CYCLES = 500_000_000


@pytest.fixture(params=["torch_cpu", "torch_gpu"])
def kind(request):
    return KINDS[request.param]()


@pytest.fixture(params=["torch_gpu"])
def gpu(request):
    return KINDS[request.param]()


def test_errors_are_pytorchs_too(kind):
    for unfit in (np.ones((3, 3), "float32"), np.ones((3, 2), "float32")):
        with pytest.raises(torch.linalg.LinAlgError) as caught:
            linalg.inv(kind.make(unfit))
        assert isinstance(caught.value, linalg.LinAlgError)


def test_lazy_bits_are_resolved(kind):
    values = random(3, 3, dtype="complex64")
    conjugate = kind.make(values).conj()
    assert conjugate.is_conj() and conjugate.imag.is_neg()
    assert_same(kind.read(linalg.inv(conjugate)), np.linalg.inv(values.conj()))
    assert_same(kind.read(linalg.inv(conjugate.imag)), np.linalg.inv(-values.imag))
    x = linalg.solve(kind.make(values), conjugate)
    assert_same(kind.read(x), np.linalg.solve(values, values.conj()))


def test_a_gradient_is_never_dropped_silently():
    plain, parameter = torch.tensor(A), torch.nn.Parameter(torch.tensor(A))
    for arguments in [(parameter, plain), (plain, parameter), (A, parameter)]:
        assert linalg.solve(*arguments).requires_grad
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(NotImplementedError, match="no forward-mode"):
        linalg.inv(forward.make_dual(plain, plain))
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert_same(linalg.inv(parameter).numpy(), np.linalg.inv(A))


def test_autocast_does_not_lower_the_precision(kind):
    a = kind.make(A)
    with torch.autocast(a.device.type):
        assert_same(kind.read(linalg.pinv(a, hermitian=True)), np.linalg.inv(A))


@pytest.mark.filterwarnings("ignore:.*nested tensors")
def test_what_cannot_be_served_is_refused():
    tensor = torch.tensor(A)
    with pytest.raises(TypeError, match="dense tensors"):
        linalg.det(tensor.to_sparse())
    with pytest.raises(TypeError, match="bfloat16 is unsupported"):
        linalg.det(tensor.bfloat16())
    with pytest.raises(TypeError, match="cannot be mixed"):
        linalg.solve(tensor, Producer(A))
    with pytest.raises(TypeError, match="not nested ones"):
        linalg.det(torch.nested.nested_tensor(list(tensor)))
    with pytest.raises((RuntimeError, BufferError), match="meta"):
        linalg.det(tensor.to("meta"))


def test_tensors_from_before_the_exchange_api(kind, monkeypatch):
    from solvent._libraries.torch import LIBRARY

    monkeypatch.setattr(LIBRARY, "needs_capsules", True)
    assert_same(kind.read(linalg.solve(kind.make(A).mT, kind.make(A[0]))), np.linalg.solve(A, A[0]))


def test_subclasses_and_modes_see_the_call(kind, monkeypatch):
    from torch.utils._python_dispatch import TorchDispatchMode

    from solvent._libraries.torch import LIBRARY

    class Marked(torch.Tensor):
        pass

    seen, a = [], kind.make(A)

    def record(self, function, types, args=(), kwargs=None):
        seen.append(function.__name__)
        return function(*args, **kwargs or {})

    assert type(linalg.inv(a.as_subclass(Marked))) is Marked
    for base, hook, expected in [
        (TorchDispatchMode, "__torch_dispatch__", "inv"),
        (torch.overrides.TorchFunctionMode, "__torch_function__", "new_empty"),
    ]:
        seen.clear()
        with type("Recorder", (base,), {hook: record})():
            linalg.inv(a)
        assert any(name.startswith(expected) for name in seen)

    with torch.inference_mode():
        assert linalg.inv(a).is_inference()
    direct = linalg.inv(a)
    assert direct.is_contiguous() and not direct.is_inference()
    for allocator in ("cpu_allocator", "gpu_allocator"):
        monkeypatch.setattr(LIBRARY, allocator, None)
    assert torch.equal(linalg.inv(a), direct)


def test_devices_must_agree(gpu):
    with pytest.raises(ValueError, match=r"one device, but are on (cuda|rocm):0 and cpu"):
        linalg.solve(gpu.make(A), torch.tensor(A))


@pytest.mark.parametrize("producer", [False, True])
def test_work_follows_the_current_stream_without_waiting(gpu, producer):
    ready, stream = gpu.make(A), torch.cuda.Stream()
    wrap, unwrap = (Producer, torch.from_dlpack) if producer else (lambda x: x,) * 2
    with torch.cuda.stream(stream):
        # The first round loads kernels and fills the allocator, either of which may wait.
        for cycles in (1, BUSY_CYCLES):
            a = torch.zeros_like(ready)
            torch.cuda.synchronize()
            torch.cuda._sleep(cycles)
            a.copy_(ready)
            determinant = unwrap(linalg.det(wrap(a))) + 0
            inverse = unwrap(linalg.inv(wrap(a), return_status=True)[0]) + 0
            waited = stream.query()
        assert not waited
        assert_same(gpu.read(determinant), np.linalg.det(A))
        assert_same(gpu.read(inverse), np.linalg.inv(A))


def test_results_and_scratch_come_from_pytorchs_allocator(gpu):
    values = definite(64, 48, 48, dtype="float32")
    a = gpu.make(values)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    determinant, _ = linalg.slogdet(a)
    assert 0 < torch.cuda.memory_allocated() - before < values.nbytes
    assert torch.cuda.max_memory_allocated() - before >= values.nbytes
    assert_same(gpu.read(determinant), np.linalg.slogdet(values).sign)


@pytest.mark.parametrize(
    ("name", "size"),
    [("eigvalsh", 3), ("pinv", 3), ("cholesky", 100), ("eigvalsh", 32), ("eigvalsh", 48)],
)
def test_a_graph_captures_a_call(gpu, name, size):
    values = definite(2, size, size, dtype="float32")
    function, a = getattr(linalg, name), gpu.make(values)
    function(a)  # On another stream than the one that is captured.
    graph = torch.cuda.CUDAGraph()
    with capturing(graph):
        with pytest.raises(RuntimeError, match="return_status=True"):
            function(a)
        result, status = function(a, return_status=True)
    a *= 4
    a[1] = torch.nan
    graph.replay()
    assert gpu.read(status).tolist() == [0, -1]
    assert_same(gpu.read(result)[0], getattr(np.linalg, name)(4 * values[0]))
