"""A policy together with what is known about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from studio.errors import InputError
from studio.policy import Policy
from studio.task import Task


@dataclass(frozen=True, eq=False)
class Pilot:
    policy: Policy
    task: Task
    """The world it was trained in, and so the one it is scored in by default."""
    name: str = ""
    """For display only: a file's stem or a run's name."""
    origin: Mapping[str, str | int | float] = field(default_factory=dict)
    """Saved with it: the preset, seed and iteration that made it, or the format it came from."""
    notes: tuple[str, ...] = ()
    """Saved with it: sentences for the user, such as what an import had to assume."""

    def __post_init__(self) -> None:
        if self.policy.continuous != self.task.continuous:
            raise InputError(f"the policy's outputs do not fit the {self.task.actions} lander")

    @property
    def assumed(self) -> bool:
        """Whether its file left open how it acts. Say "assumed" beside every score of such a one.

        The notes that begin with "Assumed" tell what was, and a genome keeps them.
        """
        return any(note.startswith("Assumed ") for note in self.notes)

    def marked(self, text: str) -> str:
        """A score, or what heads one, with "(assumed)" after it if that is so."""
        return f"{text} (assumed)" if self.assumed else text

    @property
    def label(self) -> str:
        """Its name, for wherever a score stands beside it."""
        return self.marked(self.name)
