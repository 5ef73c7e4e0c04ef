"""The list of what the Experiments tab can show."""

from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from PySide6.QtCore import Signal

from studio.experiments.design import ready_designs
from studio.experiments.experiment import is_experiment, list_experiments
from studio.gui.choosers import recall_list, remember_list
from studio.gui.widgets import Choice
from studio.lab.names import display_name

_MOST_RECALLED = 30


class Unsaved(Enum):
    FORM = auto()
    OPENED = auto()
    """A design from a file, or from another experiment."""
    TICKED = auto()


@dataclass(frozen=True)
class Ready:
    name: str


type Source = Unsaved | Ready | Path


class Sources(Choice):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__("Experiment")
        self._sources: list[Source | None] = []
        self._current: Source = Unsaved.FORM
        self._ticks = 0
        self.activated.connect(lambda index: self.chosen.emit(self._sources[index]))

    def show_source(self, current: Source, ticks: int) -> None:
        self._current, self._ticks = current, ticks
        elsewhere = recall_list("experiments")
        if isinstance(current, Path) and str(current) not in elsewhere:
            remember_list("experiments", [str(current), *elsewhere][:_MOST_RECALLED])
        self._list([current] if isinstance(current, Path) else [])

    def showPopup(self) -> None:
        """Folders come and go behind its back."""
        folders = [*map(Path.resolve, list_experiments()), *map(Path, recall_list("experiments"))]
        kept = {f for f in folders if is_experiment(f) or f == self._current}
        self._list(sorted(kept, key=_changed, reverse=True))
        super().showPopup()

    def _list(self, folders: list[Path]) -> None:
        entries: list[tuple[str, Source | None]] = [("New experiment", Unsaved.FORM)]
        if self._current is Unsaved.OPENED:
            entries.append(("New, from another design", Unsaved.OPENED))
        entries += [(f"New: {name}", Ready(name)) for name in ready_designs()]
        entries += [("", None), (f"Ticked runs ({self._ticks:,})", Unsaved.TICKED)]
        entries += [(display_name(folder), folder) for folder in folders]
        self._sources = [source for _, source in entries]
        self.clear()
        for name, source in entries:
            if source:
                self.addItem(name)
            else:
                self.insertSeparator(self.count())
        self.setCurrentIndex(self._sources.index(self._current))


def _changed(folder: Path) -> float:
    with suppress(OSError):
        return folder.stat().st_mtime
    return 0.0
