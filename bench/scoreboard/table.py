"""The results as Markdown."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Sequence

from .records import (
    ABSENT,
    APPROXIMATE,
    CPP,
    FAILED,
    NOT_RUN,
    OK,
    OPERATIONS,
    PEERS,
    PYTHON,
    VENDOR,
    WRONG,
    Case,
    Record,
    Standing,
    standings,
)

NAMES = {
    CPP: "Solvent C++",
    PYTHON: "Solvent Python",
    VENDOR: "Vendor",
    "torch": "PyTorch",
    "jax": "JAX",
    "cupy": "CuPy",
}
#: In eps. A time with a larger error still counts, but is not shown without it.
NOTABLE_ERROR = 100
BEGIN, END = "<!-- scoreboard: begin -->", "<!-- scoreboard: end -->"


def digits(value: float | None) -> str:
    """Three significant digits, with no exponent."""
    if value is None:
        return "-"
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def ratio_cell(ratio: float | None) -> str:
    if ratio is None:
        return "-"
    return f"{digits(ratio)}x" if ratio >= 1 else f"**{digits(ratio)}x (slower)**"


def time_cell(record: Record | None) -> str:
    if record is None or record.verdict == ABSENT:
        return "-"
    if record.verdict != OK:
        return record.verdict
    text = digits(record.ms) + ("\\*" if record.scaled else "")
    error = record.error_eps or 0
    if error > NOTABLE_ERROR or record.contender == APPROXIMATE:
        text += f" ({error:.0f} eps)" if error < 1e5 else f" ({error:.0e} eps)"
    return text


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] + ["--:"] * (len(heading) - 1), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def ratios(rows: list[Standing], contender: str) -> list[float]:
    return [ratio for row in rows if (ratio := row.ratio(contender))]


SMALL, MEDIUM, LARGE = "Up to 32", "From 33 to 256", "Batches above 256"
TALL, SINGLE = "Tall cases", "Single matrices"


def group_of(case: Case) -> str:
    if case.m != case.n:
        return TALL
    if case.batch == 1:
        return SINGLE
    return SMALL if case.is_tiny else MEDIUM if case.n <= 256 else LARGE


def summary(rows: list[Standing]) -> str:
    def line(title: str, group: list[Standing]) -> list[str]:
        cells = [title]
        for contender in (CPP, PYTHON):
            found = ratios(group, contender)
            cells += [
                ratio_cell(statistics.geometric_mean(found) if found else None),
                ratio_cell(min(found, default=None)),
                f"{sum(ratio >= 1 for ratio in found)} of {len(group)}" if found else "-",
            ]
        return cells

    columns = ["C++ mean", "Worst", "Wins", "Python mean", "Worst", "Wins"]
    tables = []
    for title in (SMALL, MEDIUM, LARGE, TALL, SINGLE):
        chosen = [row for row in rows if group_of(row.case) == title]
        groups = {op: [row for row in chosen if row.case.op == op] for op in OPERATIONS}
        if chosen:
            lines = [line(op, group) for op, group in groups.items() if group]
            tables.append(table([title, *columns], lines))
    if batches := [row for row in rows if row.case.batch > 1]:
        tables.append(table(["Together", *columns], [line("Every batch", batches)]))
    return "\n\n".join(tables)


def operation_table(rows: list[Standing]) -> str:
    approximate = next((r.records[APPROXIMATE] for r in rows if APPROXIMATE in r.records), None)

    def line(row: Standing) -> list[str]:
        cells = {name: time_cell(row.records.get(name)) for name in NAMES}
        if VENDOR in row.records:
            cells[VENDOR] += f" {row.records[VENDOR].routine}"
        if peer := row.fastest_peer():
            cells[peer] = f"<ins>{cells[peer]}</ins>"
        return [
            f"{row.case.shape}, {row.case.dtype}",
            ratio_cell(row.ratio(CPP)),
            ratio_cell(row.ratio(PYTHON)),
            *cells.values(),
            *([time_cell(row.records.get(APPROXIMATE))] if approximate else []),
            digits(row.records[CPP].floor_ms if CPP in row.records else None),
        ]

    extra = [f"{approximate.routine} (approximate)"] if approximate else []
    return table(
        ["Case", "C++ ratio", "Python ratio", *NAMES.values(), *extra, "Floor"], map(line, rows)
    )


def call_table(rows: list[Standing]) -> str:
    def cell(record: Record | None) -> str:
        if record is None or record.verdict != OK or record.ms is None:
            return time_cell(record)
        return f"{digits(record.host_us)} / {digits(1000 * record.ms)}"

    lines = ([str(row.case), *(cell(row.records.get(name)) for name in NAMES)] for row in rows)
    return table(["Case", *NAMES.values()], lines)


def setting(records: list[Record]) -> str:
    order = [CPP, PYTHON, *PEERS]
    known = sorted(
        (r for r in records if r.contender in order), key=lambda r: order.index(r.contender)
    )
    return "; ".join(dict.fromkeys(record.software for record in known if record.software))


def troubles(records: list[Record]) -> str:
    """A line for each contender and cause."""
    cases: dict[tuple[str, str, str], list[str]] = {}
    for record in records:
        # A framework that never loaded has no version.
        if record.verdict in (WRONG, FAILED, NOT_RUN) or (
            record.verdict == ABSENT and not record.software
        ):
            cause = " ".join(record.note.replace("`", "'").split())[:120]
            cases.setdefault((record.contender, record.verdict, cause), []).append(str(record.case))
    return "\n".join(
        f"- {NAMES.get(contender, contender)}, {verdict} on {titles[0]}"
        + (f" and {len(titles) - 1} more" if len(titles) > 1 else "")
        + f": `{cause}`"
        for (contender, verdict, cause), titles in cases.items()
    )


def markdown(records: list[Record], in_full: bool = True) -> str:
    everything = standings(records)
    rows = [row for row in everything if not row.is_one_call]
    parts = [setting(records), summary(rows)]
    for op in OPERATIONS:
        if in_full and (chosen := [row for row in rows if row.case.op == op]):
            parts += [f"### {op}, in ms", operation_table(chosen)]
    if calls := [row for row in everything if row.is_one_call]:
        parts += [
            "### One small matrix, in us: until the call returns / with the wait",
            call_table(calls),
        ]
    if listed := troubles(records):
        parts += ["### Without a figure", listed]
    return "\n\n".join(filter(None, parts)) + "\n"


def splice(page: str, text: str) -> str:
    """`page`, with `text` between its marks."""
    before, begin, rest = page.partition(BEGIN)
    _, end, after = rest.partition(END)
    if not begin or not end:
        raise ValueError(f"the page lacks the marks {BEGIN} and {END}")
    return f"{before}{BEGIN}\n\n{text}\n{END}{after}"
