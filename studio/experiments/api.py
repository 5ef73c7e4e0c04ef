"""`studio.experiment`."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from html import escape
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from studio import consent
from studio.errors import InputError, StudioError
from studio.experiments.comparison import Comparison, Group, Pair
from studio.experiments.design import Design, read_design
from studio.experiments.experiment import Experiment, is_experiment
from studio.experiments.grouping import compare_experiment
from studio.experiments.pages import comparison_page
from studio.experiments.summaries import summary_text, table_bytes, tables
from studio.experiments.tables import as_html, check_format
from studio.experiments.training import train_experiment
from studio.files import write_file
from studio.lab.config import presets
from studio.lab.exports import check_export
from studio.options import keyed
from studio.progress_bar import progress_bar
from studio.typed import find_name


@dataclass(frozen=True, repr=False)
class ExperimentResult:
    """What an experiment found. It prints as its tables, and shows as them in Jupyter."""

    path: Path
    """Its folder, which the window and the commands open."""
    _comparison: Comparison

    @property
    def groups(self) -> list[Group]:
        """Best validation first, each with `label`, `settings`, `scores`, `mean` and `ci95`."""
        return self._comparison.groups

    @property
    def pairs(self) -> list[Pair]:
        """Each with `a`, `b`, `difference`, `ci95`, `p`, `significant` and `verdict`."""
        return self._comparison.pairs

    @property
    def winner(self) -> Path:
        """The folder of the best-validated run of the first group."""
        assert self._comparison.winner
        return self._comparison.winner.run.folder

    def save(self, path: str | PathLike[str]) -> None:
        """Write the tables as .csv, .md, .tex or .html."""
        suffix = check_format(path := Path(path))
        check_export(path)
        found = self._comparison
        write_file(
            path, comparison_page(found, []) if suffix == ".html" else table_bytes(found, suffix)
        )

    def __repr__(self) -> str:
        return summary_text(self._comparison)

    def _repr_html_(self) -> str:
        headline = f"<p>{escape(self._comparison.headline)}</p>"
        return "".join([headline, *map(as_html, tables(self._comparison))])


def experiment(
    source: str | PathLike[str] | None = None,
    /,
    *,
    axes: Mapping[str, Sequence[Any]] | None = None,
    variants: Mapping[str, Mapping[str, Any]] | None = None,
    seeds: int | None = None,
    out: str | PathLike[str] | None = None,
    threads: int | None = None,
    cluster: str | None = None,
    run_code: bool = False,
    **settings: Any,
) -> ExperimentResult:
    """Train variants times seeds on all cores, or on a Dask `cluster`, and compare them.

    `source` is a preset, a ready experiment, a TOML file, or an experiment's folder to go on with.
    Any other keyword is an option for every variant. If `out` already holds this experiment, only
    what is missing is trained, so a script or a notebook's cell can be run again. A reward or a
    trainer of your own is a `.py` file, which runs only with `run_code=True`.
    """
    folder = Path(out) if out is not None else None
    if source is None or consent.is_code(source) or find_name(source, presets()):
        design = Design({"preset": fspath(source)} if source else {})
    elif is_experiment(Path(source)):
        design, folder = Experiment.open(Path(source)).design, folder or Path(source)
    else:
        design = read_design(Path(source))
    named = {name: keyed(_plain(own)) for name, own in (variants or {}).items()}
    design = design.changed(
        keyed(_plain(settings)), keyed(_plain(axes or {})), _plain(seeds), named
    )
    if run_code:
        design.with_files(_allowed)
    if folder and is_experiment(folder):
        folder = Experiment.open(folder).redesigned(design.frozen()).folder
    else:
        folder = Experiment.create(design, folder).folder
    comparison = compare_experiment(trained := _train(folder, threads, cluster))
    if not comparison.winner:
        cause = next(cell.result.error for cell in trained.cells if cell.result)
        raise StudioError(f"Every run of {folder} failed. The first: {cause}")
    return ExperimentResult(folder, comparison)


def _train(folder: Path, threads: int | None, cluster: str | None) -> Experiment:
    with (
        progress_bar(logged=False) as show,
        closing(train_experiment(folder, threads, cluster=cluster)) as statuses,
    ):
        for status in statuses:
            show(status.done, f"{status.finished:,} of {len(status.experiment.cells):,} runs")
    return status.experiment


def _allowed(_: str, name: str) -> str:
    consent.allow(Path(name))
    return name


def _plain(value: Any) -> Any:
    """As a TOML file can hold it."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [*map(_plain, value)]
    if callable(value):
        raise InputError(
            f"{getattr(value, '__name__', value)} cannot reach an experiment's workers. Save it "
            "in a .py file, and give its path with run_code=True."
        )
    return fspath(value) if isinstance(value, PathLike) else value
