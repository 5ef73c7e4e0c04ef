"""What an experiment knows of each cell that it has begun: its settings and its result.

All are lines of one file, so that a large experiment opens quickly and deleting a cell's folder
loses no figure. Each cell keeps its own copy, which is read where that file has none.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from studio.errors import StudioError
from studio.experiments.results import METRICS, Result, cost_to_solve, rows_within
from studio.files import explained, write_file
from studio.lab.budget import Settings, Stop
from studio.lab.run import Run
from studio.task import SOLVED
from studio.typed import is_off

RECORDS = "results.jsonl"
CELL = "cell.json"
_CELL_FOLDER = re.compile(r"cell-(\d{3,9})")
_DAMAGE = OSError, ValueError, KeyError, TypeError, AttributeError


@dataclass(frozen=True)
class Record:
    number: int
    settings: Settings | None
    """With the budget that it last trained for. None for a cell that failed before it had any."""
    result: Result | None = None
    stop: Settings | None = None
    """The budget that gave the result."""
    left: bool = False
    """Whether its run was trained past the budget, and another has taken its place."""
    listed: bool = True
    """Whether the experiment's own file has it."""


def stop_of(settings: Settings) -> dict[str, Any]:
    return {k: None if is_off(settings.get(k)) else settings[k] for k in Stop.model_fields}


def cell_name(number: int) -> str:
    return f"cell-{number:03}"


def cell_numbers(folder: Path) -> set[int]:
    """Of the cells' folders that exist."""
    with explained("open", folder), os.scandir(folder) as entries:
        return {int(found[1]) for e in entries if (found := _CELL_FOLDER.fullmatch(e.name))}


def read_records(folder: Path, present: set[int]) -> dict[int, Record]:
    records: dict[int, Record] = {}
    path = folder / RECORDS
    with explained("read", path), suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            with suppress(*_DAMAGE):  # A kill can cut the last line short.
                saved = json.loads(line)
                records[saved["cell"]] = _parse(int(saved["cell"]), saved)
    for number in sorted(present - records.keys()):
        if record := _read_cell(Run(folder / cell_name(number)), number):
            records[number] = record
    return records


def save_records(folder: Path, records: list[Record]) -> None:
    """The caller holds the experiment's lock. A cell's latest line is the one that counts."""
    # Each begins a line, in case the last was cut short.
    lines = "".join(f"\n{json.dumps({'cell': r.number} | _fields(r))}" for r in records)
    with explained("write", folder / RECORDS), (folder / RECORDS).open("ab") as file:
        file.write(lines.encode())


def save_with_cell(folder: Path, record: Record) -> None:
    cell = folder / cell_name(record.number)
    with explained("create", cell):
        cell.mkdir(exist_ok=True)
    write_file(cell / CELL, json.dumps(_fields(record), indent=2).encode())


def _fields(record: Record) -> dict[str, Any]:
    result = {"stop": record.stop, **asdict(record.result)} if record.result else {}
    return result | {"settings": record.settings} | ({"left": True} if record.left else {})


def _parse(number: int, saved: Mapping[str, Any]) -> Record:
    settings = saved.get("settings")
    record = Record(number, settings and dict(settings), left=bool(saved.get("left")))
    if "metrics" not in saved:
        return record
    metrics = {key: float(saved["metrics"][key]) for key in METRICS} if saved["metrics"] else {}
    result = Result(metrics, saved["error"], saved.get("iterations"), saved.get("to_solve"))
    return replace(record, result=result, stop=stop_of(saved["stop"]))


def _read_cell(run: Run, number: int) -> Record | None:
    record = Record(number, None)
    with suppress(*_DAMAGE):
        record = _parse(number, json.loads((run.folder / CELL).read_bytes()))
    if record.settings is None:  # as in the first release, or for a cell that is unfinished
        with suppress(StudioError):
            settings = run.config().settings()
            if record.stop:  # The run may since have been given a budget of its own.
                settings = {
                    k: v for k, v in (settings | dict(record.stop)).items() if v is not None
                }
            record = replace(record, settings=settings)
            record = replace(record, result=_with_costs(run, record))
    return replace(record, listed=False) if record.settings or record.result else None


def _with_costs(run: Run, record: Record) -> Result | None:
    result = record.result
    if not (result and record.stop and result.metrics.get("validation", 0) >= SOLVED):
        return result
    history = run.history()
    rows = rows_within(history, record.stop)
    return replace(result, to_solve=cost_to_solve({k: v[:rows] for k, v in history.items()}))
