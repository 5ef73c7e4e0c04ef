"""One pilot in many worlds."""

from collections.abc import Iterator, Sequence

import numpy as np

from studio.gui.evaluation import figures
from studio.gui.evaluation.page import Page, worded
from studio.gui.plots.figure import Spot
from studio.gui.plots.plot import Plot
from studio.lab.evaluation import Estimate
from studio.lab.race import moved_to
from studio.lab.robustness import GRAVITIES, STANDARD, WINDS, Cell, survey, world
from studio.pilot import Pilot
from studio.render.colours import Colours
from studio.sim.engine import Engine, Halt
from studio.task import SOLVED, Episodes

type Surveyed = tuple[Pilot, dict[Cell, Episodes]]


class RobustnessPage(Page[Surveyed]):
    title = "Robustness"
    purpose = "How does it cope with other winds and gravities?"
    verb = "Fly the grid"
    default_episodes = 20
    placeholder = (
        f"Press Fly the grid to score a pilot in {len(GRAVITIES) * len(WINDS)} worlds of stronger "
        "wind and other gravities.\nIt shows whether the pilot learned to fly, or only to fly here."
    )

    def __init__(self, colours: Colours) -> None:
        super().__init__()
        self.plots = [Plot(colours, "Click to replay its worst flight") for _ in range(2)]
        for plot in self.plots:
            plot.picked.connect(self._replay_worst)
        self._arrange(None, *self.plots)

    @staticmethod
    def evaluate(
        engine: Engine, pilots: Sequence[Pilot], episodes: int, halt: Halt
    ) -> Iterator[tuple[Surveyed, float]]:
        cells: dict[Cell, Episodes] = {}
        for cell, flown in survey(engine, pilots[0], episodes, halt):
            cells = cells | {cell: flown}
            yield (pilots[0], cells), len(cells) / (len(GRAVITIES) * len(WINDS))

    def _fill(self, result: Surveyed) -> None:
        pilot, cells = result
        scores = {cell: Estimate.of(episodes.returns) for cell, episodes in cells.items()}
        worst = min(scores, key=lambda cell: scores[cell].mean)
        solved = sum(score.mean >= SOLVED for score in scores.values())
        self.summary.tell(
            pilot.label,
            f"{solved} of {len(scores)} solved",
            f"A mean of {SOLVED:g} solves a world.",
            f"Each gets {scores[worst].count:,} Gymnasium episodes.",
            f"\nStandard world (ringed): {worded(scores[STANDARD])}",
            f"Worst world: {worded(scores[worst])}",
            world(pilot, worst).world_label,
        )
        for plot, figure in zip(self.plots, figures.robustness(cells), strict=True):
            plot.show_figure(figures.marked(figure, pilot))

    def _replay_worst(self, spot: Spot) -> None:
        if self.result and (episodes := self.result[1].get(spot[1:])):
            pilot = moved_to(self.result[0], world(self.result[0], spot[1:]))
            self.chosen.emit((pilot,), int(episodes.seeds[np.argmin(episodes.returns)]))
