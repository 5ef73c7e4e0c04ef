"""Two pilots on the same seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from studio.gui.evaluation import figures
from studio.gui.evaluation.episode_list import Column, EpisodeList
from studio.gui.evaluation.page import Evaluator, Page, worded
from studio.gui.plots.figure import Dots
from studio.gui.plots.plot import Plot
from studio.gui.plots.pointing import Pick
from studio.lab.race import Race, race
from studio.pilot import Pilot
from studio.render.colours import Colours
from studio.render.panel import signed
from studio.sim.engine import Engine, Halt


class RacePage(Page[Race]):
    title = "Race"
    purpose = "Is it really better than another pilot?"
    verb = "Race"
    placeholder = (
        "Choose a rival and press Race. Both pilots fly the same seeds, so luck cancels out,\n"
        "and the interval on their difference says whether one is really better."
    )

    def __init__(self, colours: Colours) -> None:
        super().__init__()
        self.list = EpisodeList(colours, "Seeds, the first pilot's worst defeat first")
        self.list.chosen.connect(self._replay)
        self.pairs, self.leads = (Plot(colours, "Click to watch both") for _ in range(2))
        self.pairs.picked.connect(self._replay_dot)
        self.leads.picked.connect(self._replay_nearest)
        self._arrange(self.list, self.pairs, self.leads)

    def evaluator(self) -> Evaluator:
        return self._evaluate

    @staticmethod
    def _evaluate(
        engine: Engine, pilots: Sequence[Pilot], episodes: int, halt: Halt
    ) -> Iterator[tuple[Race, float]]:
        for so_far in race(engine, pilots[0], pilots[1], episodes, halt):
            yield so_far, len(so_far.leads) / episodes

    def _fill(self, result: Race) -> None:
        lead, (ours, theirs), winner = result.lead, result.episodes, result.winner
        world = result.pilots[0].task.world_label or "standard world"
        pairs = zip(result.pilots, result.episodes, strict=True)
        means = [pilot.marked(signed(flown.returns.mean())) for pilot, flown in pairs]
        self.summary.tell(
            f"{winner.label} is better" if winner else "Too close to call",
            f"by {replace(lead, mean=abs(lead.mean))}" if winner else worded(lead),
            f"{lead.count:,} Gymnasium seeds, {world}",
            f"Pilot {means[0]}, rival {means[1]}; the pilot won {(result.leads > 0).mean():.0%}",
        )
        self.list.show_columns(
            [
                Column("Seed", ours.seeds),
                Column("Lead", result.leads, signed, lambda value: int(value < 0)),
                Column("Pilot", ours.returns, signed),
                Column("Rival", theirs.returns, signed),
            ]
        )
        self.pairs.show_figure(figures.head_to_head(result))
        self.leads.show_figure(figures.leads(result))

    def _replay(self, row: int) -> None:
        if self.result:
            self.chosen.emit(self.result.pilots, int(self.result.episodes[0].seeds[row]))

    def _replay_dot(self, pick: Pick) -> None:
        if self.result and isinstance(pick.series, Dots):
            self._replay(int(abs(self.result.episodes[1].returns - pick.x).argmin()))

    def _replay_nearest(self, pick: Pick) -> None:
        if self.result:
            self._replay(int(abs(self.result.leads - pick.x).argmin()))
