"""One pilot in many worlds, alone or against a rival."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
from PySide6.QtCore import Signal

from studio.experiments.ranking import moved_to
from studio.gui.evaluation import figures
from studio.gui.evaluation.page import Evaluator, Page, worded
from studio.gui.plots.figure import Spot
from studio.gui.plots.plot import Plot
from studio.gui.widgets import Choice, link, tip
from studio.halt import Halt
from studio.lab.robustness import AXES, Grid, Survey, survey
from studio.pilot import Pilot
from studio.render.colours import Colours
from studio.sim.engine import Engine
from studio.task import SOLVED

GRIDS = [Grid(*pair) for pair in combinations(AXES, 2)]


def _evaluate(
    grid: Grid, engine: Engine, pilots: Sequence[Pilot], episodes: int, halt: Halt
) -> Iterator[tuple[Survey, float]]:
    for so_far in survey(engine, pilots, grid, episodes, halt=halt):
        yield so_far, so_far.done


class RobustnessPage(Page[Survey]):
    title = "Robustness"
    purpose = "How does it cope with other gravities, with wind and with faults?"
    verb = "Fly the grid"
    default_episodes = figures.GRID_EPISODES
    placeholder = (
        f"Press Fly the grid to score a pilot in {len(Grid().cells)} worlds of other gravities, "
        "winds or faults.\nIt shows whether the pilot learned to fly, or only to fly here."
    )

    training_requested = Signal(object)
    """The `Task` that spans the grid on show."""

    def __init__(self, colours: Colours) -> None:
        super().__init__()
        self.axes = Choice("Axes", 14)
        self.axes.addItems([grid.name.capitalize() for grid in GRIDS])
        self.axes.setToolTip(
            tip("What the grid varies: gravity, wind, sensor noise or engine failure.")
        )
        self.train = link("Train a pilot for these worlds")
        self.train.setToolTip(
            tip("Start an all-weather run, whose episodes are drawn from all over this grid.")
        )
        self.train.clicked.connect(self._ask_for_training)
        self.summary.append(self.train)
        self.plots = [Plot(colours, "Click to replay its worst flight") for _ in range(2)]
        for index, plot in enumerate(self.plots):
            plot.picked.connect(partial(self._replay_worst, index))
        self._arrange(None, *self.plots)

    def evaluator(self) -> Evaluator:
        return partial(_evaluate, GRIDS[self.axes.currentIndex()])

    def _fill(self, result: Survey) -> None:
        scores, (pilot, *rivals) = result.scores, result.pilots
        solved = sum(score.mean >= SOLVED for score in scores.values())
        worst = result.world(result.worst).world_label or "standard"
        self.summary.tell(
            pilot.label,
            f"{solved} of {len(scores)} solved",
            f"Mean {worded(result.score)}, {result.score.count:,} Gymnasium episodes each",
            f"Standard world (ringed): {worded(scores[result.grid.standard])}",
            f"Worst: {worded(scores[result.worst])} ({worst})",
            *(f"Lead over {rival.label}: {worded(result.lead)}" for rival in rivals),
        )
        self.summary.figure.setToolTip(f"A mean of {SOLVED:g} solves a world.")
        for plot, figure in zip(self.plots, figures.robustness(result), strict=True):
            plot.show_figure(figure)

    def _replay_worst(self, plot: int, spot: Spot) -> None:
        """In the plot of leads, that is its worst defeat, with the rival beside it."""
        if self.result and (flown := self.result.cells.get(cell := spot[1:])):
            both = plot == 1 and len(flown) > 1
            returns = flown[0].returns - (flown[1].returns if both else 0)
            pilots = [moved_to(p, self.result.world(cell)) for p in self.result.pilots[: 1 + both]]
            self.chosen.emit(tuple(pilots), int(flown[0].seeds[np.argmin(returns)]))

    def _ask_for_training(self) -> None:
        if self.result:
            self.training_requested.emit(self.result.grid.mix(self.result.pilots[0].task.actions))
