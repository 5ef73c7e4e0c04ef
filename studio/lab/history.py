"""What an iteration adds to a run's logs. docs/files.md explains the columns."""

import numpy as np

from studio.lab.checkpoint import Champion
from studio.lab.progress import Progress
from studio.lab.tables import Columns
from studio.lab.variety import variety
from studio.trainers.base import Step


def history_row(
    progress: Progress, step: Step, challenger: float, champion: Champion, *, own_reward: bool
) -> dict[str, float]:
    """The usual columns are under Gymnasium's reward, whichever one the run is trained on."""
    returns, objective = step.episodes.returns, step.episodes.objective
    if step.generation:
        objective = step.generation.fitness
        if not own_reward:
            returns = objective
        elif len(returns) % len(objective) == 0:  # Each genome's episodes lie together.
            returns = returns.reshape(len(objective), -1).mean(axis=1)
    own = {"objective_best": float(objective.max()), "objective_mean": float(objective.mean())}
    return {
        "iteration": progress.iteration,
        "episodes": progress.episodes,
        "steps": progress.steps,
        "seconds": round(progress.seconds, 4),
        "best": float(returns.max()),
        "mean": float(returns.mean()),
        "std": float(returns.std()),
        "challenger": challenger,
        **champion_cells(champion, own_reward=own_reward),
        **(own if own_reward else {}),
        **step.episodes.shares(),
        **(variety(step.generation) if step.generation else {}),
        **{name: float(value) for name, value in step.metrics.items()},
    }


def champion_cells(champion: Champion, *, own_reward: bool) -> dict[str, float]:
    own = {"objective_champion": float(champion.objective.mean())} if own_reward else {}
    return {"champion": float(champion.returns.mean()), **own}


def episode_rows(before: Progress, step: Step) -> Columns | None:
    if step.episode_log is None:
        return None
    return {
        "episode": before.episodes + 1 + np.arange(len(step.episodes)),
        "return": step.episodes.returns,
        "length": step.episodes.lengths,
        "seconds": step.episodes.seconds.round(7),
        **step.episode_log,
    }
