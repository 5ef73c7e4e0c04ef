"""Failures that users are told about in one plain message, never with a traceback."""


class StudioError(Exception):
    """Work could not go on: a full disk, a dead worker, a learner that diverged."""


class InputError(StudioError, ValueError):
    """A file or option is at fault. The message names it and the cause."""

    def __init__(self, message: str, *, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key
        """The option at fault, if one is, so that a form can mark its field."""


class RewardError(StudioError):
    """A user's reward function returned something other than a finite number for each row."""


class Halted(Exception):
    """Work was abandoned because its `Halt` was set."""
