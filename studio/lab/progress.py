"""How far a run has come."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

type Ending = Literal["budget", "target", "time", "patience"]


class Progress(BaseModel):
    model_config = ConfigDict(frozen=True)

    iteration: int = 0
    episodes: int = 0
    """Training episodes."""
    steps: int = 0
    """Environment steps on the training engine, validation included."""
    seconds: float = 0.0
    champion_iteration: int | None = None
    validation: float | None = None
    """The champion's validation mean, under Gymnasium's reward."""
    ended: Ending | None = None

    def changed(self, **changes: object) -> Self:
        return self.model_copy(update=changes)
