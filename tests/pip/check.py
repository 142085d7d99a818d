"""Uses a freshly installed package, in an environment with nothing else and no variables."""

import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import solvent

PREFIX = Path(sys.prefix)
A = np.array([[4.0, 2.0], [2.0, 5.0]])
FACTOR = [[2, 0], [1, 2]]


def command(*arguments, status=0):
    done = subprocess.run(
        [PREFIX / "bin" / "solvent", *arguments], capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def libraries_by_backend():
    return {
        backend["name"]: {library["name"]: library for library in backend["libraries"]}
        for backend in json.loads(command("doctor", "--json"))["backends"]
    }


def check_package():
    package = Path(solvent.__file__).parent
    assert package.is_relative_to(PREFIX)
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
    assert solvent.__version__ == importlib.metadata.version("solvent")
    extras = importlib.metadata.metadata("solvent").get_all("Provides-Extra")
    assert extras == ["cuda12", "cuda13", "dask"]
    # By their files, since the optional modules import frameworks that are not here.
    source = Path(__file__).parents[2] / "python" / "solvent"
    assert {file.relative_to(source) for file in source.rglob("*.py")} == {
        file.relative_to(package) for file in package.rglob("*.py")
    }


def check_module():
    np.testing.assert_allclose(solvent.linalg.cholesky(A), FACTOR)
    large = np.random.default_rng(0).standard_normal((2, 80, 60))
    np.testing.assert_allclose(solvent.linalg.svdvals(large), np.linalg.svdvals(large))
    lines = Path("/proc/self/maps").read_text().splitlines()
    files = {Path(line.split(maxsplit=5)[-1]) for line in lines}
    ours = {
        file for file in files if any(word in file.name for word in ("blas", "lapack", "solvent"))
    }
    assert all(file.is_relative_to(PREFIX) for file in ours), ours
    assert "libscipy_openblas.so" in {file.name for file in ours}


def check_command():
    backends = libraries_by_backend()
    lapack = Path(backends["cpu"]["LAPACK"]["path"])
    assert lapack.is_relative_to(PREFIX) and "scipy_openblas32" in lapack.parts, lapack
    assert {"cuda", "rocm"} < set(backends)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "a.npy", A)
        report = command("cholesky", folder / "a.npy", "--device=cpu", "--json", "--out", folder)
        assert json.loads(report)["residual"] < 1e-15
        np.testing.assert_allclose(np.load(folder / "l.npy"), FACTOR)
        np.save(folder / "a.npy", -A)
        command("cholesky", folder / "a.npy", "--device=cpu", status=1)


def check_extra(extra):
    """NVIDIA's wheels are preferred to a toolkit of their family, and compile without a card."""
    if extra == "cuda12" and libraries_by_backend()["cuda"]["NVRTC"]["version"].startswith("13"):
        # The machine has a toolkit of the newer family, which wins a tie.
        os.environ["SOLVENT_CUDA_PATH"] = str(Path(solvent.__file__).parents[1])
    libraries = libraries_by_backend()["cuda"]
    for name in ("NVRTC", "cuBLAS", "cuBLASLt", "cuSOLVER", "cuSPARSE"):
        assert Path(libraries[name]["path"]).is_relative_to(PREFIX), libraries[name]
    assert "cuda" + libraries["NVRTC"]["version"].partition(".")[0] == extra
    with tempfile.TemporaryDirectory() as os.environ["SOLVENT_CACHE_DIR"]:
        command("warm", "--arch=sm_90", "--op=cholesky", "--dtype=float32", "--size=3")


if len(sys.argv) > 1:
    check_extra(sys.argv[1])
else:
    check_package()
    check_module()
    check_command()
