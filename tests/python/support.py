"""Inputs, and comparisons of everything that a program can see of a result."""

import numpy as np
import scipy.linalg

from solvent.linalg import PivotedQRResult

DTYPES = ["float32", "float64", "complex64", "complex128"]


def random(*shape, dtype="float64", seed=0):
    generator = np.random.default_rng([seed, *shape])
    values = generator.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * generator.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def definite(*shape, dtype="float64"):
    root = random(*shape, dtype=dtype)
    return root @ adjoint(root) + np.eye(shape[-1], dtype=dtype)


def assert_same(ours, theirs):
    """The same types, fields, shapes and dtypes, and the same values up to rounding."""
    if isinstance(theirs, tuple):
        assert type(ours).__name__ == type(theirs).__name__
        assert getattr(ours, "_fields", None) == getattr(theirs, "_fields", None)
        for our_part, their_part in zip(ours, theirs, strict=True):
            assert_same(our_part, their_part)
        return
    assert type(ours) is type(theirs)
    assert np.shape(ours) == np.shape(theirs)
    assert np.asarray(ours).dtype == np.asarray(theirs).dtype
    assert_close(ours, theirs)


def assert_close(ours, theirs):
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    tolerance = 2000 * np.finfo(ours.dtype).eps if ours.dtype.kind in "fc" else 0
    largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * largest)


def epilogue(x, bias, activation):
    if bias is not None:
        x = x + bias[..., None, :]
    if activation == "gelu":
        return x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2
    return np.maximum(x, 0) if activation == "relu" else x


def leading_phases(columns):
    """The phase of each column's largest entry, (..., 1, k)."""
    if columns.size == 0:
        return np.ones((*columns.shape[:-2], 1, columns.shape[-1]), columns.dtype)
    leading = np.take_along_axis(columns, abs(columns).argmax(-2)[..., None, :], -2)
    return leading / abs(leading)


def reference(name, *arguments, **keywords):
    """NumPy's or SciPy's result, with the signs of vectors as Solvent chooses them."""
    if name == "cholesky_solve":
        return scipy.linalg.cho_solve((arguments[0], True), *arguments[1:], **keywords)
    if name == "qr_pivoted":
        return PivotedQRResult(*scipy.linalg.qr(*arguments, mode="economic", pivoting=True))
    module = np.linalg if hasattr(np.linalg, name) else scipy.linalg
    result = getattr(module, name)(*arguments, **keywords)
    if name == "eigh":
        vectors = np.asarray(result.eigenvectors)
        vectors /= leading_phases(vectors)
    if name == "svd" and isinstance(result, tuple):
        k = result.S.shape[-1]
        u, vh = np.asarray(result.U)[..., :k], np.asarray(result.Vh)[..., :k, :]
        phases = leading_phases(adjoint(vh))
        u /= phases
        vh *= phases.swapaxes(-1, -2)
    return result


def map_arrays(function, value):
    """Applies `function` to each array in nested tuples."""
    if not isinstance(value, tuple):
        return function(value) if hasattr(value, "shape") else value
    parts = [map_arrays(function, part) for part in value]
    return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)


def capturing(graph):
    """Once JAX has used the GPU, a thread of its own can spoil a capture in the global mode."""
    import torch

    return torch.cuda.graph(graph, capture_error_mode="thread_local")
