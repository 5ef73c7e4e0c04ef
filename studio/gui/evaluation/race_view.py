"""A leaderboard of two, seed by seed."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from studio.experiments.ranking import Race
from studio.gui.evaluation import figures
from studio.gui.evaluation.episode_list import Column, EpisodeList
from studio.gui.evaluation.page import Summary, side_by_side, worded
from studio.gui.plots.figure import Dots
from studio.gui.plots.plot import Plot
from studio.gui.plots.pointing import Pick
from studio.render.colours import Colours
from studio.render.panel import signed


class RaceView(QWidget):
    chosen = Signal(object, object)
    """Both pilots, and a seed."""

    def __init__(self, colours: Colours) -> None:
        super().__init__()
        self._race: Race | None = None
        self.summary = Summary()
        self.list = EpisodeList(colours, "Episodes, the first pilot's worst defeat first")
        self.list.chosen.connect(self._replay)
        self.pairs, self.leads = (Plot(colours, "Click to watch both") for _ in range(2))
        self.pairs.picked.connect(self._replay_dot)
        self.leads.picked.connect(self._replay_nearest)
        side_by_side(self, self.summary, self.list, self.pairs, self.leads)

    def show_race(self, race: Race) -> None:
        self._race = race
        lead, (ours, theirs), winner = race.lead, race.episodes, race.winner
        world = race.pilots[0].task.world_label or "standard world"
        pairs = zip(race.pilots, race.episodes, strict=True)
        means = [pilot.marked(signed(flown.returns.mean())) for pilot, flown in pairs]
        self.summary.tell(
            f"{winner.label} is better" if winner else "Too close to call",
            f"by {replace(lead, mean=abs(lead.mean))}" if winner else worded(lead),
            f"{lead.count:,} Gymnasium episodes, {world}",
            f"Pilot {means[0]}, rival {means[1]}; the pilot won {(race.leads > 0).mean():.0%}",
        )
        self.list.show_columns(
            [
                Column(race.numbering[0].capitalize(), race.numbering[1]),
                Column("Lead", race.leads, signed, lambda value: int(value < 0)),
                Column("Pilot", ours.returns, signed),
                Column("Rival", theirs.returns, signed),
            ]
        )
        self.pairs.show_figure(figures.head_to_head(race))
        self.leads.show_figure(figures.leads(race))

    def _replay(self, row: int) -> None:
        if self._race:
            self.chosen.emit(self._race.pilots, int(self._race.episodes[0].seeds[row]))

    def _replay_dot(self, pick: Pick) -> None:
        if self._race and isinstance(pick.series, Dots):
            self._replay(int(abs(self._race.episodes[1].returns - pick.x).argmin()))

    def _replay_nearest(self, pick: Pick) -> None:
        if self._race:
            self._replay(int(abs(self._race.leads - pick.x).argmin()))
