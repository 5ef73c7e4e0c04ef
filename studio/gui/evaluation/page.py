"""What the three kinds of evaluation have in common."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from studio.gui.boxes import hbox, vbox
from studio.gui.evaluation.episode_list import EpisodeList
from studio.gui.plots.plot import Plot
from studio.gui.widgets import ShortLabel, label
from studio.halt import Halt
from studio.lab.evaluation import Estimate
from studio.pilot import Pilot
from studio.render.colours import Colours
from studio.sim.engine import Engine

type Evaluator = Callable[[Engine, Sequence[Pilot], int, Halt], Iterator[tuple[Any, float]]]
"""Runs on a worker thread. Yields the result so far, and the fraction done."""


def worded(estimate: Estimate) -> str:
    return str(estimate).replace("-", "−")


class Summary(QWidget):
    """A result in words: what was evaluated, the figure, and a line or two about it."""

    def __init__(self) -> None:
        super().__init__()
        self.subject, self.figure = ShortLabel("heading"), ShortLabel("figure")
        self.figure.setToolTip("A ± gives the 95% interval of the mean.")
        self.detail = label(role="caption", wrap=True)
        self._column = vbox(self, spacing=0)
        for line in self.subject, self.figure, self.detail:
            self._column.addWidget(line)

    def append(self, widget: QWidget) -> None:
        self._column.addSpacing(4)
        self._column.addWidget(widget, alignment=Qt.AlignmentFlag.AlignLeft)

    def tell(self, subject: str, figure: str, *details: str) -> None:
        self.subject.setText(subject)
        self.figure.setText(figure)
        self.detail.setText("\n".join(filter(None, details)))


def side_by_side(
    holder: QWidget, summary: Summary, episodes: EpisodeList | None, *plots: QWidget
) -> None:
    left = QWidget()
    left.setFixedWidth(284)
    column = vbox(left, spacing=2, margins=(12, 2, 0, 4))
    column.addWidget(summary)
    column.addWidget(episodes or QWidget(), 1)
    row = hbox(holder, spacing=4)
    row.addWidget(left)
    for plot in plots:
        row.addWidget(plot, 1)


class Page[Result](QStackedWidget):
    """A placeholder until there is a result. Then a summary on the left, and plots beside it."""

    title: ClassVar[str]
    purpose: ClassVar[str]
    verb: ClassVar[str]
    placeholder: ClassVar[str]
    default_episodes: ClassVar[int] = 100

    chosen = Signal(object, object)
    """Pilots and a seed that the user wants to watch."""

    def __init__(self) -> None:
        super().__init__()
        self.result: Result | None = None
        self.episodes = self.default_episodes
        self.summary = Summary()
        self._notice = label(role="muted", wrap=True)
        self._notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._notice.setContentsMargins(48, 0, 48, 16)
        self.addWidget(self._notice)
        self.clear(self.placeholder)

    def evaluator(self) -> Evaluator:
        raise NotImplementedError

    def _fill(self, result: Result) -> None:
        raise NotImplementedError

    def show_result(self, result: Result) -> None:
        self.result = result
        self._fill(result)
        self.setCurrentIndex(1)

    def clear(self, notice: str) -> None:
        self.result = None
        self._notice.setText(notice)
        self.setCurrentIndex(0)

    def set_colours(self, colours: Colours) -> None:
        for plot in self.findChildren(Plot):
            plot.set_colours(colours)
        for episodes in self.findChildren(EpisodeList):
            episodes.set_colours(colours)

    def _arrange(self, episodes: EpisodeList | None, *plots: QWidget) -> None:
        side_by_side(content := QWidget(), self.summary, episodes, *plots)
        self.addWidget(content)
