import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from faulty_frameworks import load_faulty, load_missing

from bench.peers.frameworks import load_numpy, numpy_style
from bench.scoreboard import accuracy, records, table
from bench.scoreboard.__main__ import SUITES, render
from bench.scoreboard.inputs import read_inputs
from bench.scoreboard.native import Bench
from bench.scoreboard.records import CPP, OPERATIONS, PYTHON, VENDOR, Case, Record
from bench.scoreboard.timing import Timing, time_batch
from bench.scoreboard.workers import Setup, Team

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("SOLVENT_PROGRAM", str(ROOT / "build" / "solvent"))


@pytest.fixture
def bench():
    if not Path(PROGRAM).exists():
        pytest.skip(f"{PROGRAM} is not built")
    return Bench(PROGRAM, "cpu", 60)


def small(op, dtype="float64"):
    return Case(op, dtype, 5, 6 if op == "lstsq" else 4, 4, int(op in ("solve", "lstsq")))


def scoreboard(*flags):
    command = [sys.executable, "-m", "bench.scoreboard", "--device=cpu", "--solvent", PROGRAM]
    return subprocess.run([*command, *flags], cwd=ROOT, capture_output=True, text=True, check=False)


def test_one_command_times_and_checks_every_operation(bench, tmp_path):
    pytest.importorskip("solvent")
    flags = ["--smoke", "--out", tmp_path, "--contender", f"{CPP},{PYTHON},cupy"]
    done = scoreboard(*flags)
    assert done.returncode == 0, done.stdout + done.stderr
    found = records.read(tmp_path / "scoreboard.csv")
    for name in (CPP, PYTHON):
        ours = [record for record in found if record.contender == name]
        assert {record.case.op for record in ours} == set(OPERATIONS)
        assert all(r.verdict == "ok" and 0 < (r.error_eps or 0) < 100 for r in ours)
    assert "CuPy needs a GPU" in (tmp_path / "scoreboard.md").read_text()

    for contenders in (flags[-1], CPP):
        resumed = scoreboard(*flags[:-1], contenders, "--resume", tmp_path / "scoreboard.csv")
        assert resumed.returncode == 0
        assert set(records.read(tmp_path / "scoreboard.csv")) == set(found)


def test_a_run_out_of_time_says_what_it_left(bench, tmp_path):
    done = scoreboard("--smoke", "--out", tmp_path, "--contender", CPP, "--limit", "1e-9")
    assert done.returncode == 1
    assert {record.verdict for record in records.read(tmp_path / "scoreboard.csv")} == {"not run"}


@pytest.mark.parametrize(
    "flag, cause",
    [
        ("--contender=magma", "--contender takes"),
        ("--suite=huge", "huge"),
        ("--op=inv", "--op takes"),
    ],
)
def test_bad_usage_is_named(bench, tmp_path, flag, cause):
    done = scoreboard("--out", tmp_path, flag)
    assert done.returncode == 2 and cause in done.stderr


def test_the_default_cases(bench):
    squares = [(1000000, 3), (131072, 8), (32768, 16), (8192, 32), (2048, 64), (512, 128)]
    squares += [(128, 256), (640, 512), (16, 1024), (1, 1024), (1, 4096), (1, 8)]
    tall = [(65536, 32, 4), (8192, 128, 16), (512, 512, 64), (1, 1000000, 64)]
    wanted = [(op, batch, n, n) for batch, n in squares for op in OPERATIONS if op != "lstsq"]
    wanted += [(op, *shape) for shape in tall for op in ("qr", "lstsq")]
    wanted += [("svd", 300, 900, 100), ("svd", 1000, 60, 3)]
    cases = bench.list_cases([f"--suite={SUITES}"])
    for dtype in ("float32", "float64"):
        assert sorted((c.op, c.batch, c.m, c.n) for c in cases if c.dtype == dtype) == sorted(
            wanted
        )


def test_a_framework_that_fails_loses_only_its_cell(bench, tmp_path):
    setup = Setup("cpu", tmp_path / "input", tmp_path / "log", 10, 1000)
    team = Team({"faulty": load_faulty, "missing": load_missing, "sound": load_numpy}, setup)
    expected = {
        "cholesky": ("failed", "crashed"),
        "qr": ("failed", "no room"),
        "eigh": ("wrong", "matrix 4"),
        "lstsq": ("absent", "no batched form"),
        "solve": ("failed", "no answer in time"),
        "svd": ("ok", ""),
    }
    try:
        for name in team.workers:
            team.rehearse(name, [])
        team.await_rehearsals()
        for op, (verdict, cause) in expected.items():
            bench.write_inputs(small(op), setup.input_file)
            faulty, missing, sound = team.run(small(op), list(team.workers))
            assert faulty.verdict == verdict and cause in faulty.note
            assert missing.verdict == "absent" and "not installed" in missing.note
            assert sound.verdict == "ok" or op == "lstsq"  # NumPy's takes no batch
        team.workers["faulty"].spent_seconds = 1001
        late = {r.contender: r.verdict for r in team.run(small("svd"), ["faulty", "sound"])}
        assert late == {"faulty": "not run", "sound": "ok"}
    finally:
        team.stop()


@pytest.mark.parametrize("culprit, spared", [(VENDOR, "--no-peers"), (CPP, "--peers-only")])
def test_a_crash_in_the_native_half_loses_only_its_cell(bench, tmp_path, culprit, spared):
    cases = [small("cholesky"), small("qr"), small("svd")]
    peers = tmp_path / "peers.csv"  # stands in for a vendor, which the CPU lacks
    with peers.open("w") as file:
        records.Writer(file).write(Record(cases[1], "routine", "ok", 2.5, error_eps=1.0))
    program = tmp_path / "solvent"
    program.write_text(
        "#!/bin/sh\n"
        f'case " $* " in *" {spared} "*) cut=;; *) cut=/^qr/Q;; esac\n'
        f'case " $* " in *" --no-peers "*) ;; *) set -- "$@" --peers "{peers}";; esac\n'
        f'sed "$cut" | "{PROGRAM}" "$@"\n'
    )
    program.chmod(0o755)
    with (tmp_path / "log").open("w+b") as log:
        rows = Bench(str(program), "cpu", 60).run(cases, log, time.monotonic() + 600)
        found = {(r.case.op, r.contender): r.verdict for row in rows for r in row}
    sound = [("cholesky", CPP), ("qr", CPP), ("qr", VENDOR), ("svd", CPP)]
    assert found == dict.fromkeys(sound, "ok") | {("qr", culprit): "failed"}


@pytest.mark.parametrize("op", OPERATIONS)
@pytest.mark.parametrize("dtype, n", [("complex64", 4), ("float64", 40)])
def test_the_check_sees_an_error_in_any_output(bench, tmp_path, op, dtype, n):
    case = Case(op, dtype, 1, 2 * n if op == "lstsq" else n, n, small(op).nrhs)
    bench.write_inputs(case, tmp_path / "input")
    inputs = read_inputs(case, tmp_path / "input")
    matrices = [x[0] for x in inputs]
    result = numpy_style(np.linalg)[op](*matrices)
    outputs = [x[None] for x in (result if isinstance(result, tuple) else [result])]
    outputs = outputs[: accuracy.OUTPUT_COUNT[op]]
    assert accuracy.errors_in_eps(op, inputs, outputs)[0] < 20
    for index, output in enumerate(outputs):
        for factor in (1 + 1e4 * np.finfo(dtype).eps, np.nan):
            spoilt = [*outputs[:index], output * factor, *outputs[index + 1 :]]
            error = accuracy.errors_in_eps(op, inputs, spoilt)[0]
            assert not accuracy.meets_contract(op, matrices, error)


@pytest.mark.parametrize(
    "cost, timed",
    [
        (lambda count: 0.1 + 0.03 * count, 1024),  # a loop
        (lambda count: 0.1 + 1e-5 * count, 100000),  # quick
        (lambda count: max(50, 0.01 * count), 100000),  # batched, and slow on a few
    ],
)
def test_a_part_stands_for_the_batch_only_if_time_grows_with_it(cost, timed):
    timing = time_batch([64, 256, 1024, 4096, 100000], lambda n: Timing(n, cost(n), 1))
    assert timing.count == timed
    assert timing.ms == pytest.approx(cost(100000))


@pytest.fixture
def saved(tmp_path):
    win, loss = Case("eigh", "float32", 100, 3, 3, 0), Case("svd", "float32", 4, 64, 64, 0)
    with (tmp_path / "saved.csv").open("w") as file:
        writer = records.Writer(file)
        for record in [
            Record(win, CPP, "ok", 1.0, software="Solvent on a card"),
            Record(win, VENDOR, "ok", 9.0),
            Record(win, "jax", "ok", 4.0),
            Record(win, "torch", "wrong", 0.5, note="matrix 7 is wrong"),
            Record(loss, CPP, "ok", 8.0, scaled=True),
            Record(loss, "cupy", "ok", 2.0),
            Record(loss, "approximate", "ok", 0.1, error_eps=3000.0, routine="gesvda"),
        ]:
            writer.write(record)
    return tmp_path / "saved.csv"


def test_a_csv_alone_gives_the_docs_with_wins_and_losses(saved, tmp_path):
    pytest.importorskip("matplotlib")
    docs = tmp_path / "docs"
    docs.mkdir()
    original = (ROOT / "docs" / "speed.md").read_text()
    (docs / "speed.md").write_text(original)
    render(saved, tmp_path, docs)
    page = (docs / "speed.md").read_text()
    assert page.startswith(original.partition(table.BEGIN)[0])
    assert page.endswith(original.partition(table.END)[2])
    for text in (
        "| 4.00x |",
        "| Every batch | 1.00x |",
        "0.250x (slower)",
        "8.00\\*",
        "0.100 (3000 eps)",
        "matrix 7 is wrong",
    ):
        assert text in page
    labels = set(ElementTree.parse(docs / "scoreboard.svg").getroot().itertext())
    assert {"4.00x", "0.250x", "eigh", "4 x 64"} <= labels

    render(docs / "scoreboard.csv", tmp_path, docs)
    assert (docs / "speed.md").read_text() == page


@pytest.mark.parametrize("column, text", [("op", "det"), ("ms", "nan"), ("verdict", "fine")])
def test_a_damaged_csv_is_refused(saved, column, text):
    rows = list(csv.reader(saved.read_text().splitlines()))
    rows[2][rows[0].index(column)] = text
    saved.write_text("\n".join(map(",".join, rows)))
    with pytest.raises(ValueError, match=f"line 3.*{text}"):
        records.read(saved)
