"""The ops under PyTorch's checks, transforms and compilers."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from sparse_kinds import example
from torch_cases import (
    CASES,
    SQUARE,
    definite,
    floats,
    loss_of,
    on_each_device,
    on_gpu,
    sparse_on,
    tensors,
    torch,
    value_and_gradients,
)

import solvent.torch
from solvent import linalg, sparse
from solvent.torch._linalg_ops import OPERATIONS

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* is in beta", "ignore:.*torch.jit")
assert_close = torch.testing.assert_close
SETTINGS = {
    "transpose": 2,
    "rcond": None,
    "atol": 0.0,
    "rotation": False,
    "power": -0.5,
    "floor": 2.0,
}
needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="Inductor needs a compiler")


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def plan_on(device):
    return sparse.Plan(sparse_on(device, example("coo")))


def arguments_of(operation, dtype, device):
    a, b = tensors([SQUARE, (3, 2)], dtype, device)
    # A square system's residuals are NaN, which would not compare equal.
    a = a[..., :2] if operation.name == "lstsq" else definite(a)
    given = {"a": a.detach().requires_grad_(), "b": b}
    if "generalized" in operation.name:
        given["b"] = definite(a[0] / 2).detach().requires_grad_()
    given["pivots"] = torch.tensor([1, 2, 2], dtype=torch.int32, device=device)
    return *map(given.get, operation.cores), *(SETTINGS.get(x, True) for x in operation.options)


@on_each_device
@pytest.mark.parametrize("name", OPERATIONS)
def test_opcheck(name, device):
    operation = OPERATIONS[name]
    arguments = arguments_of(operation, "complex128", device)
    torch.library.opcheck(operation.checked.op, (*arguments, 7))
    torch.library.opcheck(operation.with_status.op, arguments)


def test_opcheck_of_the_derivatives():
    ops, (a, e, f) = torch.ops.solvent, tensors([(3, 3), SQUARE, (3, 3)], "complex128")
    a, settings = definite(a).detach().requires_grad_(), (False, 0.5, None)
    torch.library.opcheck(ops.skew_lyapunov.default, (a, e))
    torch.library.opcheck(ops.power_derivative.default, (a, e, *settings))
    detached = (x.detach() for x in (a, e, f))
    torch.library.opcheck(ops.power_second_derivative.default, (*detached, *settings))


@on_each_device
def test_opcheck_of_the_products(device):
    ops, plan = torch.ops.solvent, plan_on(device)
    values, x, y, bias = tensors([(2, 7), (5, 3), (3, 6), (6,)], device=device)
    key = plan._record.key
    torch.library.opcheck(ops.matmul.default, (x, y, None, bias, 2.0, 0.0, False, False))
    torch.library.opcheck(ops.matmul.activated, (x, y, bias, None, 1.0, 3.0, False, False, 2))
    torch.library.opcheck(ops.spmm.default, (values, x, key, 2.0, True, True))
    torch.library.opcheck(ops.sddmm.default, (x, y, key, 2.0, False))


@pytest.mark.parametrize("name", CASES)
@on_each_device
def test_vmap_and_grad(name, device):
    """Each tensor in turn is mapped, along its last dimension."""
    function, *shapes = CASES[name]
    inputs = tensors(shapes, device=device)

    def loss(*arguments):
        results = floats(function(*arguments))
        return loss_of(results), results

    transformed = torch.func.grad(loss, tuple(range(len(inputs))), has_aux=True)
    for place, x in enumerate(inputs):
        samples = [[*inputs[:place], y, *inputs[place + 1 :]] for y in (x, x + 0.25)]
        stacked = [*inputs[:place], torch.stack([x, x + 0.25], -1), *inputs[place + 1 :]]
        dimensions = tuple(-1 if other is x else None for other in inputs)
        gradients, results = torch.vmap(transformed, dimensions)(*stacked)
        for i, sample in enumerate(samples):
            found = [part[i] for part in results], [part[i] for part in gradients]
            assert_close(found, value_and_gradients(function, sample))


def test_other_transforms():
    (a,) = tensors([(3, 3)])
    ours, theirs = (lambda a, m=m: m.slogdet(m.inv(a))[1] for m in (linalg, torch.linalg))
    expected = torch.func.hessian(theirs)(a)
    assert_close(torch.func.jacrev(torch.func.jacrev(ours))(a), expected)
    assert_close(torch.autograd.functional.hessian(ours, a, vectorize=True), expected)
    with pytest.raises(NotImplementedError, match="no forward-mode"):
        torch.func.jvp(ours, (a,), (a,))
    with pytest.raises(ValueError, match="too few dimensions"):
        torch.vmap(linalg.det)(a)
    with pytest.raises(linalg.LinAlgError, match=r"matrix \[1\]"):
        torch.vmap(linalg.inv)(torch.stack([a, 0 * a]))


def test_sparse_products_under_vmap():
    s = sparse_on("cpu", example("csr", "float64"))
    dense, (x,) = torch.tensor(example("csr", "float64").toarray()), tensors([(2, 6, 3)])
    assert_close(torch.vmap(lambda x: sparse.spmm(s, x))(x), dense @ x)
    plan, values = sparse.Plan(s), s.values()
    ours, theirs = lambda x: plan.spmm(values, x), lambda x: dense @ x
    assert_close(*(torch.vmap(torch.func.jacrev(f))(x) for f in (ours, theirs)))


def test_traces_record_the_op():
    from torch.fx.experimental.proxy_tensor import make_fx

    class Inverse(torch.nn.Module):
        def forward(self, a):
            return linalg.inv(a)

    a = tensors([SQUARE])[0].detach()
    exported = torch.export.export(Inverse(), (a,)).module()
    for traced in (torch.jit.trace(Inverse(), a), make_fx(Inverse())(a), exported):
        assert_close(traced(a + 1), torch.linalg.inv(a + 1))
    assert linalg.svd(a.to("meta").requires_grad_()).S.shape == (2, 3)


@on_each_device
def test_every_function_compiles_whole(device):
    first_forms = {name: CASES[name] for name in ("cholesky_solve", "qr_pivoted_tall")}
    for name, case in CASES.items():
        first_forms.setdefault(name.partition("_")[0], case)
    inputs = [tensors(shapes, device=device) for _, *shapes in first_forms.values()]
    functions = [function for function, *_ in first_forms.values()]

    def program(inputs):
        results = [function(*given) for function, given in zip(functions, inputs)]
        a = inputs[0][0]
        ranks = linalg.matrix_rank(a, rtol=0.5), linalg.matrix_rank(a.flatten())
        return results, ranks, linalg.lu_factor(a)

    compiled = torch.compile(program, fullgraph=True, backend="aot_eager")
    found, expected = compiled(inputs), program(inputs)
    assert_close(found, expected)
    leaves = [x for given in inputs for x in given]
    assert_close(*(torch.autograd.grad(sum(map(loss_of, x[0])), leaves) for x in (found, expected)))


def attention(plan):
    def layer(x, y, alpha=0.5):
        scores = plan.sddmm(x, y, transpose_y=True, alpha=alpha)
        mixed = plan.spmm(scores, y)
        gram = solvent.matmul(mixed.mH, mixed) + torch.eye(3, device=x.device)
        factor, status = linalg.cholesky(gram, return_status=True)
        return linalg.svd(factor, return_status=True)[0].S, factor, status

    return layer


def test_sizes_and_numbers_may_change_after_compiling():
    layer = attention(plan_on("cpu"))
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager", dynamic=True)
    for batch, alpha in [(2, 0.5), (4, 0.25)]:
        inputs = tensors([(batch, 5, 3), (6, 3)], "complex128")
        assert_close(
            *(
                value_and_gradients(lambda *x, f=f, a=alpha: f(*x, a), inputs)
                for f in (compiled, layer)
            )
        )


@pytest.mark.filterwarnings("ignore:.*complex operators")
@needs_compiler
def test_inductor_compiles_and_failures_still_raise():
    def program(a, b):
        return linalg.solve(a.mH, b)

    compiled, inputs = torch.compile(program, fullgraph=True), tensors([SQUARE] * 2, "complex128")
    assert_close(value_and_gradients(compiled, inputs), value_and_gradients(program, inputs))
    with pytest.raises(torch.linalg.LinAlgError, match="Singular"):
        compiled(torch.zeros_like(inputs[0], requires_grad=True), inputs[1])


def test_numpys_arrays_stay_outside_a_graph():
    result = torch.compile(lambda a: linalg.inv(a), backend="eager")(2 * np.eye(2))
    assert type(result) is np.ndarray and result[0, 0] == 0.5


def test_the_module_is_imported_when_it_is_needed():
    program = """
import sys, torch, solvent
a = torch.eye(2)
solvent.linalg.det(a)
assert "solvent.torch" not in sys.modules
assert torch.func.grad(solvent.linalg.det)(2 * a).tolist() == [[2, 0], [0, 2]]
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def assert_captured(program, make_inputs):
    """Forward and backward in one CUDA graph, which is replayed on other inputs."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        inputs = make_inputs()
        value_and_gradients(program, inputs)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        captured = value_and_gradients(program, inputs)
    for x in inputs:
        x.detach().mul_(1.5)
    graph.replay()
    fresh = [x.detach().requires_grad_() for x in inputs]
    assert_close(captured, value_and_gradients(program, fresh))


@on_gpu
@pytest.mark.parametrize("name", [x for x in OPERATIONS if x != "matrix_rank"])
def test_a_graph_captures_each_op(name, device):
    operation = OPERATIONS[name]
    arguments = arguments_of(operation, "float64", device)
    count = len(floats(tuple(arguments[: len(operation.cores)])))
    assert_captured(
        lambda *given: operation.with_status.op(*given, *arguments[count:]),
        lambda: arguments_of(operation, "float64", device)[:count],
    )


@on_gpu
def test_a_graph_captures_products_and_the_switch(device):
    layer = attention(plan_on(device))

    def program(x, y):
        s, factor, _ = layer(x, y)
        return s, torch.linalg.inv_ex(factor).inverse

    with solvent.torch.enable():
        assert_captured(program, lambda: tensors([(2, 5, 3), (6, 3)], device=device))


@on_gpu
@needs_compiler
def test_the_compiler_makes_graphs_around_a_call_that_waits(device):
    def program(a):
        factor, _ = linalg.cholesky(a, return_status=True)
        return linalg.det(linalg.inv(factor))

    compiled = torch.compile(program, fullgraph=True, mode="reduce-overhead")
    for scale in range(1, 5):
        inputs = [scale * definite(x) for x in tensors([SQUARE], device=device)]
        torch.compiler.cudagraph_mark_step_begin()
        assert_close(value_and_gradients(compiled, inputs), value_and_gradients(program, inputs))
