"""An experiment's folder: its design, and a cell for each variant and seed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from studio.consent import ConsentNeeded
from studio.errors import InputError
from studio.experiments.design import Design, Variant, read_design
from studio.experiments.inputs import (
    Copies,
    adopt,
    portable,
    recall_trainers,
    save_copies,
    with_copies,
)
from studio.experiments.matching import match, slots_of
from studio.experiments.records import (
    Record,
    cell_name,
    cell_numbers,
    read_records,
    stop_of,
)
from studio.experiments.results import Result
from studio.files import data_folder, write_file
from studio.lab.config import Config, dump_settings
from studio.lab.folders import claim_folder, locked, refuse_if_used
from studio.lab.names import display_name
from studio.lab.run import SWEEP, Run
from studio.lab.setup import make_trainer


@dataclass(frozen=True, eq=False)
class Cell:
    """One variant on one seed: an ordinary run, in a numbered folder."""

    variant: Variant
    seed: int
    home: Path
    record: Record
    result: Result | None
    """None until it has finished its present budget, or failed."""
    deleted: bool = False
    """Whether it has finished, and its folder has gone since."""

    @property
    def name(self) -> str:
        return cell_name(self.record.number)

    @property
    def run(self) -> Run:
        return Run(self.home / self.name)

    @property
    def config(self) -> Config:
        return self.variant.config.changed({"seed": self.seed})

    @property
    def done(self) -> bool:
        """Whether nothing is left to train."""
        return bool(self.result and self.result.metrics) and not self.deleted


@dataclass(frozen=True, eq=False)
class Experiment:
    """As it stood when it was read."""

    folder: Path
    design: Design
    variants: Sequence[Variant]
    cells: Sequence[Cell]
    """By variant, and within that by seed."""

    @staticmethod
    def open(folder: Path) -> Experiment:
        if not is_experiment(folder):
            cause = f"it has no {SWEEP}" if folder.exists() else "there is no such folder"
            raise InputError(f"Cannot open {folder} as an experiment: {cause}.")
        design = read_design(folder / SWEEP)
        recall_trainers(folder)
        try:
            return _laid_out(folder, design)
        except ConsentNeeded:
            raise
        except InputError as error:
            raise InputError(f"With {folder / SWEEP}: {error}", key=error.key) from error

    @staticmethod
    def create(design: Design, folder: Path | None = None) -> Experiment:
        """A new one, under the user's data folder unless one is given."""
        design.check_axes()
        _refuse_if_none_can_train(design.variants)
        stem, (design, copies) = _stem(design), with_copies(design)
        folder = claim_folder(folder, experiments_folder(), stem)
        refuse_if_used(folder)
        with locked(folder):
            refuse_if_used(folder)  # Another process may have been quicker.
            _save(folder, adopt(design, copies, folder).frozen(), copies)
        return Experiment.open(folder)

    @property
    def name(self) -> str:
        return display_name(self.folder)

    @cached_property
    def done(self) -> int:
        return sum(cell.done for cell in self.cells)

    @cached_property
    def failed(self) -> int:
        return sum(bool(cell.result and cell.result.error) for cell in self.cells)

    def planned(self, design: Design) -> Experiment:
        """As it would be under another design. Raises an InputError if a run would not fit."""
        records = {cell.record.number: cell.record for cell in self.cells}
        return _laid_out(self.folder, design, records)

    def redesigned(self, design: Design) -> Experiment:
        """Give it more seeds, more variants or another budget. Nothing trained is lost."""
        design, copies = with_copies(design, self.design)
        with locked(self.folder):
            _save(self.folder, adopt(design, copies, self.folder), copies)
        return Experiment.open(self.folder)


def experiments_folder() -> Path:
    return data_folder() / "sweeps"


def is_experiment(folder: Path) -> bool:
    return (folder / SWEEP).is_file()


def list_experiments() -> list[Path]:
    """The folders of those under the user's data folder."""
    return [path.parent for path in sorted(experiments_folder().glob(f"*/{SWEEP}"))]


def _laid_out(folder: Path, design: Design, records: dict[int, Record] | None = None) -> Experiment:
    """Cells that have not begun take the lowest free numbers, in order."""
    present = cell_numbers(folder)
    records = read_records(folder, present) if records is None else records
    variants, found = match(folder, design, records)
    free = (n for n in count(1) if n not in records or records[n].settings is None)
    stops, cells = [stop_of(variant.settings) for variant in variants], []
    for index, seed in slots_of(variants):
        if not (record := found.get((index, seed))):
            record = records.get(number := next(free)) or Record(number, None)
        result = record.result if record.stop == stops[index] else None
        deleted = bool(result and result.metrics) and record.number not in present
        cells.append(Cell(variants[index], seed, folder, record, result, deleted))
    return Experiment(folder, design, variants, cells)


def _stem(design: Design) -> str:
    """A new folder is named for what it varies."""
    words = [key for key in design.dimensions if key in design.axes][:2] or list(design.named)[:2]
    stem = "-".join(words or [design.variants[0].config.preset, "seeds"])
    return re.sub(r"[\W_]+", "-", stem).strip("-")[:40].lower() or "experiment"


def _refuse_if_none_can_train(variants: Sequence[Variant]) -> None:
    for variant in variants[:-1]:
        with suppress(InputError):
            make_trainer(variant.config)
            return
    make_trainer(variants[-1].config)


def _save(folder: Path, design: Design, copies: Copies) -> None:
    """Nothing is written for a design that does not fit what the folder has trained."""
    _laid_out(folder, design)
    save_copies(folder, copies)
    relative = design.with_files(lambda _, n: portable({"start_from": n}, folder)["start_from"])
    write_file(folder / SWEEP, dump_settings(relative.settings()))
