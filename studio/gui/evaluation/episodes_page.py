"""One pilot over many episodes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPushButton, QWidget

from studio.explanation.failures import Causes, examine
from studio.gui.boxes import hbox, vbox
from studio.gui.evaluation import figures
from studio.gui.evaluation.causes import GROUPS, by_cause, groups_of, members
from studio.gui.evaluation.episode_list import Column, EpisodeList
from studio.gui.evaluation.page import Evaluator, Page, worded
from studio.gui.figures.episodes import each_return
from studio.gui.plots.figure import Chart
from studio.gui.plots.plot import Plot
from studio.gui.plots.pointing import Pick
from studio.halt import Halt
from studio.lab.evaluation import Estimate, evaluate_in_parts
from studio.pilot import Pilot
from studio.render.colours import Colours
from studio.render.panel import signed
from studio.sim.engine import Engine
from studio.task import ENDINGS, Array, Episodes

type Evaluated = tuple[Pilot, Episodes, Causes]
TWO_ROWS = 340  # pixels of height from which every plot shows at once

# Each plot's figure, and the value along its x that finds an episode to replay.
_PLOTS: dict[str, tuple[Callable[..., figures.Chart], Callable[[Episodes], Array]]] = {
    "each": (each_return, lambda episodes: np.arange(1, len(episodes) + 1)),
    "touchdowns": (figures.touchdowns, figures.offsets),
    "returns": (figures.returns, lambda episodes: episodes.returns),
    "lengths": (figures.lengths, lambda episodes: episodes.lengths),
    "fuel": (figures.fuel, lambda episodes: episodes.fuel),
}


class EpisodesPage(Page[Evaluated]):
    title = "Episodes"
    purpose = "How good is it, and how does it fail?"
    verb = "Evaluate"
    placeholder = (
        "Press Evaluate to fly a pilot on real Gymnasium, on seeds that it never trained on.\n"
        "You get its score with a 95% interval, why it fails, and its worst flights to replay."
    )

    def __init__(self, colours: Colours) -> None:
        super().__init__()
        self.list = EpisodeList(colours, "Episodes, worst first")
        self.list.chosen.connect(self._replay)
        self.plots = {name: Plot(colours, "Click to replay") for name in _PLOTS}
        for name, plot in self.plots.items():
            plot.picked.connect(partial(self._replay_nearest, name))
        self.plots["causes"] = Plot(colours, "Click to replay")
        self.plots["causes"].picked.connect(self._replay_dot)
        self.more = QPushButton(flat=True)
        """Flips between the rows of plots while only one fits. The tab puts it in its bar."""
        self.more.setToolTip("Show the other plots. Make this tab taller to see them all at once.")
        self.more.setCheckable(True)
        self.more.toggled.connect(self.fit_rows)

        self._rows, both = (QWidget(), QWidget()), QWidget()
        column = vbox(both, spacing=0)
        column.setSizeConstraint(column.SizeConstraint.SetNoConstraint)
        shares = (
            {"each": 4, "causes": 5},
            {"touchdowns": 4, "returns": 3, "lengths": 2, "fuel": 2},
        )
        for widget, stretches in zip(self._rows, shares, strict=True):
            row = hbox(widget, spacing=0)
            for name, stretch in stretches.items():
                row.addWidget(self.plots[name], stretch)
            column.addWidget(widget, 1)
        both.setMinimumHeight(120)  # One row's, or a tall tab could never be made short again.
        self._arrange(self.list, both)

    def evaluator(self) -> Evaluator:
        return self._evaluate

    @staticmethod
    def _evaluate(
        engine: Engine, pilots: Sequence[Pilot], episodes: int, halt: Halt
    ) -> Iterator[tuple[Evaluated, float]]:
        parts = evaluate_in_parts(engine, pilots[0].policy, pilots[0].task, episodes, halt=halt)
        for flown in accumulate(parts, lambda earlier, part: Episodes.joined([earlier, part])):
            yield (pilots[0], flown, {}), len(flown) / episodes
        for causes in examine(engine, pilots[0], flown, halt):
            yield (pilots[0], flown, causes), 1.0

    def _fill(self, result: Evaluated) -> None:
        pilot, episodes, causes = result
        groups = groups_of(episodes, causes)
        world, shares = pilot.task.world_label, episodes.shares()
        endings = [f"{end.label} {shares[end.key]:.0%}" for end in ENDINGS if shares[end.key]]
        endings.append(f"on the pad {episodes.on_pad.mean():.0%}")
        self.summary.tell(
            pilot.label,
            worded(Estimate.of(episodes.returns)),
            f"{len(episodes):,} Gymnasium episodes, {world or 'standard world'}",
            ", ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in endings),
        )
        self.list.show_columns(
            [
                Column("Seed", episodes.seeds),
                Column("Return", episodes.returns, signed),
                Column(
                    "Ending", groups, lambda g: GROUPS[g].label, lambda g: GROUPS[g].outcome.key
                ),
            ]
        )
        for name, (figure, _) in _PLOTS.items():
            self.plots[name].show_figure(figures.marked(figure(episodes, pilot.task), pilot))
        endings_chart = by_cause(episodes, groups, pilot.task)
        self.plots["causes"].show_figure(figures.marked(endings_chart, pilot))
        self.fit_rows()

    def fit_rows(self) -> None:
        tall, flipped = self.height() >= TWO_ROWS, self.more.isChecked()
        self._rows[0].setVisible(tall or not flipped)
        self._rows[1].setVisible(tall or flipped)
        self.more.setText("‹ Returns" if flipped else "More plots ›")
        self.more.setVisible(not tall and self.result is not None and not self.isHidden())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_rows()

    def _replay(self, row: int) -> None:
        if self.result:
            pilot, episodes, _ = self.result
            self.chosen.emit((pilot,), int(episodes.seeds[row]))

    def _replay_dot(self, pick: Pick) -> None:
        chart = self.plots["causes"].figure
        if self.result and isinstance(chart, Chart) and pick.series and pick.index is not None:
            rows = members(groups_of(*self.result[1:]))
            self._replay(int(rows[chart.series.index(pick.series)][pick.index]))

    def _replay_nearest(self, name: str, pick: Pick) -> None:
        """Of equally near episodes, the worst."""
        if self.result:
            episodes = self.result[1]
            worst_first = episodes.returns.argsort()
            distances = abs(_PLOTS[name][1](episodes)[worst_first] - pick.x)
            self._replay(int(worst_first[distances.argmin()]))
