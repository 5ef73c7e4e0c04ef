"""Works out what the Experiments tab shows. It runs on a worker thread, and has no Qt in it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from studio.errors import StudioError
from studio.experiments.comparison import Comparison, Group, Member
from studio.experiments.curves import read_history
from studio.experiments.experiment import Cell, Experiment
from studio.experiments.grouping import compare_experiment, group_of, pooled, tested, unfolded
from studio.experiments.results import Result
from studio.experiments.summaries import scores_table, verdicts_table
from studio.experiments.tables import Table
from studio.gui.figures import comparison as charts
from studio.gui.figures.grid import experiment_grid
from studio.gui.plots.figure import Chart, Figure, Spot
from studio.gui.runs.listing import Entry
from studio.halt import Halt
from studio.lab.run import Run
from studio.lab.tables import Columns

MOST_HISTORIES = 480
"""Of a larger experiment, the curves on screen are those of its first seeds."""


class View(Enum):
    """Each with its button's text and tooltip."""

    CURVES = "Curves", "How each variant learns: its mean over seeds, with a 95% band"
    SCORES = "Scores", "Each run's Gymnasium score, with its variant's mean and 95% interval"
    HEATMAP = "Heatmap", "The variants as a grid"
    TABLE = "Table", "Each variant's scores, and what solving cost"
    VERDICTS = "Verdicts", "For each pair of variants: is one really better?"
    QUEUE = "Queue", "What is training, and what waits its turn"


@dataclass(frozen=True)
class Choices:
    view: View
    column: str
    """Of the history, for the curves."""
    axis: str
    smoothing: int
    metric: str
    """For the heatmap."""


@dataclass(frozen=True, eq=False)
class Trained:
    experiment: Experiment
    training: Sequence[Cell] = ()


@dataclass(frozen=True, eq=False)
class Ticked:
    entries: Sequence[Entry]
    colours: Mapping[Path, int]
    fold: bool
    training: frozenset[Path]
    """The runs that are changing, which are read afresh and not tested."""


@dataclass(frozen=True, eq=False)
class Findings:
    comparison: Comparison
    experiment: Experiment | None
    shown: charts.Shown
    headline: str
    scores: Table
    verdicts: Table | None = None
    figure: Figure = field(default_factory=lambda: Chart(""))
    columns: Sequence[str] = ()
    """Those that the curves could show."""
    cells: Mapping[Spot, Sequence[Cell]] = field(default_factory=dict)


@dataclass(frozen=True)
class Unreadable:
    run: Run
    reason: str


class Analyst:
    """Remembers what it has read, so that only what has changed is read again."""

    def __init__(self) -> None:
        self._groups: dict[Path, tuple[Entry, Group]] = {}
        self._histories: dict[Path, tuple[Result, Columns]] = {}
        self._compared: tuple[Experiment, Comparison] | None = None

    def look(
        self, subject: Trained | Ticked, choices: Choices, halt: Halt
    ) -> Iterator[Findings | Unreadable | Run]:
        """Ticked runs that have no score are then tested. It yields each, and new findings."""
        if isinstance(subject, Trained):
            if not (self._compared and self._compared[0] is subject.experiment):
                self._compared = subject.experiment, compare_experiment(subject.experiment)
            comparison = self._compared[1]
            yield self._find(comparison, charts.shown_groups(comparison), subject, choices, halt)
            return
        yield from self._read(subject, halt)
        yield self._of_runs(subject, choices, halt)
        untested = {
            group: entry
            for folder, (entry, group) in self._groups.items()
            if not group.scored and folder not in subject.training
            if entry.progress and entry.progress.champion_iteration is not None
        }
        for group, scored in tested(list(untested), halt):
            self._groups[untested[group].run.folder] = untested[group], scored
        if untested:
            yield self._of_runs(subject, choices, halt)
            yield from (entry.run for entry in untested.values())

    def _read(self, ticked: Ticked, halt: Halt) -> Iterator[Unreadable]:
        known = self._groups
        for entry in ticked.entries:
            halt.check()
            folder = entry.run.folder
            if folder in ticked.training or folder not in known or known[folder][0] != entry:
                known.pop(folder, None)
                try:
                    known[folder] = entry, group_of(entry.run)
                except StudioError as error:
                    yield Unreadable(entry.run, str(error))
        self._groups = {folder: known[folder] for folder in ticked.colours if folder in known}

    def _of_runs(self, ticked: Ticked, choices: Choices, halt: Halt) -> Findings:
        groups = [group for _, group in self._groups.values()]
        comparison = pooled(groups, "Comparison") if ticked.fold else unfolded(groups)
        shown = charts.shown_groups(comparison)
        shown = {group: ticked.colours[group.members[0].run.folder] for group in shown}
        return self._find(comparison, shown, None, choices, halt)

    def _find(
        self,
        comparison: Comparison,
        shown: charts.Shown,
        trained: Trained | None,
        choices: Choices,
        halt: Halt,
    ) -> Findings:
        halt.check()
        experiment = trained.experiment if trained else None
        known = comparison, experiment, shown, comparison.headline, scores_table(comparison)
        match choices.view:
            case View.CURVES:
                histories = self._read_histories(shown, halt)
                drawn = choices.column, choices.axis, choices.smoothing
                chart = charts.learning_curves(comparison, shown, histories, *drawn)
                return Findings(*known, None, chart, charts.metrics_in(histories.values()))
            case View.SCORES:
                return Findings(*known, figure=charts.final_scores(comparison, shown))
            case View.HEATMAP if trained:
                grid = experiment_grid(
                    trained.experiment, comparison, choices.metric, trained.training
                )
                return Findings(*known, figure=grid.heatmap, cells=grid.cells)
            case View.VERDICTS:
                return Findings(*known, verdicts_table(comparison))
        return Findings(*known)

    def _read_histories(self, shown: charts.Shown, halt: Halt) -> charts.Histories:
        def read(group: Group, member: Member) -> Columns:
            halt.check()
            if not member.result:
                return read_history(group, member)
            with suppress(KeyError):
                result, history = self._histories[member.run.folder]
                if result == member.result and not member.deleted:
                    return history
            history = read_history(group, member)
            self._histories[member.run.folder] = member.result, history
            return history

        histories = charts.read_histories(shown, read, MOST_HISTORIES // max(len(shown), 1))
        folders = {member.run.folder for member in histories}
        self._histories = {f: kept for f, kept in self._histories.items() if f in folders}
        return histories
