"""The one state behind every control, and what the big button does in it."""

from dataclasses import replace
from enum import Enum, auto

from studio.lab.budget import Stop
from studio.lab.config import Config
from studio.lab.progress import Progress


class State(Enum):
    IDLE = auto()
    PREPARING = auto()
    RUNNING = auto()
    PAUSING = auto()
    PAUSED = auto()
    FINISHED = auto()
    FAILED = auto()

    @property
    def active(self) -> bool:
        return self in (State.PREPARING, State.RUNNING, State.PAUSING)


class ButtonAction(Enum):
    """Each with its button's text, icon and tooltip."""

    START = "Start", "play", "Train a new run with these settings"
    PAUSE = "Pause", "pause", "Save the run as it is, to resume now or another day"
    WAIT = "Pausing…", "pause", "Saving the run"
    RESUME = "Resume", "play", "Go on exactly where this run stopped"
    FURTHER = "Train further", "further", "Train as long again, or to the larger budget you set"


def button_action(
    state: State, config: Config | None, progress: Progress, draft: Config | None
) -> ButtonAction:
    """`config` is that of the run in hand, and `draft` the form's if it holds no mistake."""
    if state.active:
        return ButtonAction.WAIT if state is State.PAUSING else ButtonAction.PAUSE
    if config is None or (draft and not continues(config, progress, draft)):
        return ButtonAction.START
    return ButtonAction.FURTHER if state is State.FINISHED else ButtonAction.RESUME


def continues(config: Config, progress: Progress, draft: Config) -> bool:
    """Whether the draft is the same run, at most with a budget that leaves it more to do."""
    if draft.recipe() != config.recipe():
        return False
    return draft.stop == config.stop or not draft.stop.reached(progress)


def continued(config: Config, progress: Progress, draft: Config) -> Config:
    """The settings to go on with."""
    return replace(draft, stop=draft.stop.further(progress, config.stop))


def budget_spent(stop: Stop, progress: Progress) -> float:
    return 1.0 if progress.ended else stop.spent(progress)
