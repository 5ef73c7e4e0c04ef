"""The one state behind every control, and what the big button does in it."""

from enum import Enum, auto
from typing import Any

from studio.lab.checkpoint import Progress
from studio.lab.config import Config, Stop, make_config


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


class Move(Enum):
    """Each with its button's text, icon and tooltip."""

    START = "Start", "play", "Train a new run with these settings"
    PAUSE = "Pause", "pause", "Save the run as it is, to resume now or another day"
    WAIT = "Pausing…", "pause", "Saving the run"
    RESUME = "Resume", "play", "Go on exactly where this run stopped"
    FURTHER = "Train further", "further", "Train as long again, or to the larger budget you set"


def next_move(
    state: State, config: Config | None, progress: Progress, draft: Config | None
) -> Move:
    """`config` is that of the run in hand, and `draft` the form's if it holds no mistake."""
    if state.active:
        return Move.WAIT if state is State.PAUSING else Move.PAUSE
    if config is None or (draft and not continues(config, progress, draft)):
        return Move.START
    return Move.FURTHER if state is State.FINISHED else Move.RESUME


def continues(config: Config, progress: Progress, draft: Config) -> bool:
    """Whether the draft is the same run, at most with a budget that leaves it more to do."""
    if _recipe(draft) != _recipe(config):
        return False
    return draft.stop == config.stop or not _spent(draft.stop, progress)


def continued(config: Config, progress: Progress, draft: Config) -> Config:
    """The settings to go on with. Limits that have been reached are doubled or dropped."""
    settings = draft.settings() | {k: 2 * used for k, used in _spent(draft.stop, progress).items()}
    if progress.ended == "target" and draft.stop.until == config.stop.until:
        settings.pop("until", None)
    return make_config(settings)


def budget_spent(stop: Stop, progress: Progress) -> float:
    shares = (used / limit for used, limit in _limits(stop, progress).values())
    return 1.0 if progress.ended else min(max(shares, default=0.0), 1.0)


def _recipe(config: Config) -> dict[str, Any]:
    return {key: value for key, value in config.settings().items() if key not in Stop.model_fields}


def _limits(stop: Stop, progress: Progress) -> dict[str, tuple[int, int]]:
    used = {
        "iterations": progress.iteration,
        "episodes": progress.episodes,
        "steps": progress.steps,
    }
    return {key: (count, limit) for key, count in used.items() if (limit := getattr(stop, key))}


def _spent(stop: Stop, progress: Progress) -> dict[str, int]:
    return {key: used for key, (used, limit) in _limits(stop, progress).items() if used >= limit}
