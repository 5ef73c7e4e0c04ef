"""The settings of a run that did not store them: one of format 1, or one that lost its record.

Its config may have been edited since. Whatever its champion and its state bear out stands.
"""

from typing import Any

from studio.errors import InputError
from studio.lab.budget import Settings, without_budget
from studio.lab.checkpoint import Checkpoint
from studio.policy import NetworkPolicy, Table

# A key of its state that tells each trainer of format 1 apart, most telling first.
_TRAINERS = {
    "genes": "ga",
    "centre": "es",
    "buffer": "dqn",
    "average": "q-rbf",
    "weights": "q-table",
}


def recovered_settings(written: Settings, checkpoint: Checkpoint) -> dict[str, Any]:
    settings, progress = dict(written), checkpoint.progress
    if progress.ended == "time":  # Its config holds the iterations that repeat it.
        settings = without_budget(settings) | {"max_seconds": max(progress.seconds, 1e-3)}
    if champion := checkpoint.champion:
        origin = champion.pilot.origin
        settings |= champion.pilot.task.model_dump()
        settings |= {key: origin[key] for key in ("preset", "seed") if key in origin}
        if len(champion.returns):
            settings["validation_episodes"] = len(champion.returns)
    if checkpoint.state:
        settings |= _sizes(settings, checkpoint)
    return settings


def _sizes(settings: Settings, checkpoint: Checkpoint) -> dict[str, Any]:
    state, policy = checkpoint.state, checkpoint.champion and checkpoint.champion.pilot.policy
    trainer = next((name for key, name in _TRAINERS.items() if key in state), None)
    sizes: dict[str, Any] = {"trainer": trainer}
    if trainer == "ga":
        sizes["population"] = len(state["genes"])
    if trainer == "dqn":
        sizes["buffer_size"] = len(state["buffer"])
    if isinstance(policy, Table):
        sizes["bins"] = policy.bins
    if isinstance(policy, NetworkPolicy) and not settings.get("start_from"):
        hidden, (*inner, output) = list(policy.shape.sizes[1:-1]), policy.shape.activations
        if trainer == "q-rbf":
            sizes["features"] = _features(hidden[0], settings.get("kernel_gammas"))
        else:
            sizes["hidden"] = hidden
        if trainer in ("ga", "es"):
            sizes |= {"output": output, "activation": inner[0]} if inner else {"output": output}
    return sizes


def _features(total: int, gammas: object) -> int:
    samplers = len(gammas) if isinstance(gammas, list) else 1
    if not samplers or total % samplers:
        raise InputError(
            f"Option kernel_gammas cannot have {samplers} values: this run was trained with "
            f"{total:,} features in all. Set it back.",
            key="kernel_gammas",
        )
    return total // samplers
