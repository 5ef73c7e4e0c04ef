"""A network that learns by gradient descent, as kernels use it."""

from typing import Any, NamedTuple

import numpy as np

from studio.kernels.adam import adam_step
from studio.kernels.backprop import (
    add_gradient,
    backward,
    clear,
    forward_batch,
    new_tape,
    new_transposed,
    transpose,
)
from studio.kernels.dense import TILE, new_weights
from studio.kernels.jit import inline, routine
from studio.kernels.vectors import aligned_copy, load, store, zeros
from studio.network import Shape
from studio.options import option
from studio.task import Array
from studio.trainers.base import State


def discount_option(default: float) -> Any:
    help = "Gamma: what a reward is worth for each step that it lies ahead."
    return option(default, "Discount", help, main=True, ge=0, le=1)


def reward_scale_option(default: float) -> Any:
    help = "Multiplies rewards for the critic, which learns best when returns are near 1 in size."
    return option(default, "Reward scale", help, ge=1e-6, le=1000)


class Model(NamedTuple):
    plan: Array
    weights: Array
    moments: Array
    """Adam's two."""
    updates: Array
    """(1,): how many there have been."""
    gradient: Array
    transposed: Array
    tape: Array
    rows: Array
    """One for each example that the tape holds."""


def fresh_model(name: str, weights: Array) -> dict[str, Array]:
    """Its part of a first state, from packed weights."""
    moments, updates = np.zeros((2, *weights.shape), np.float32), np.zeros(1, np.int64)
    return {name: weights, f"{name}.moments": moments, f"{name}.updates": updates}


def open_model(state: State, name: str, shape: Shape, batch: int) -> tuple[dict[str, Array], Model]:
    """Its part of the next state, and the `Model` that updates that part in place."""
    part = {
        name: aligned_copy(state[name]),
        f"{name}.moments": aligned_copy(state[f"{name}.moments"]),
        f"{name}.updates": state[f"{name}.updates"].copy(),
    }
    plan, (weights, moments, updates) = shape.plan, part.values()
    scratch = new_weights(plan, 1), new_transposed(plan), new_tape(plan, batch), np.arange(batch)
    return part, Model(plan, weights, moments, updates, *scratch)


def model_bytes(shape: Shape, batch: int) -> int:
    """With the state before it, a target network, and the copies in checkpoints and pilots."""
    plan = shape.plan
    return 4 * int(36 * plan["end"][-1] + 3 * batch * (plan["target"][-1] + plan["padded"][-1]))


@inline
def predict(model: Model, weights: Array) -> None:
    """Fill in the tape from its inputs, by these weights: the model's own, or a target's."""
    forward_batch(model.plan, weights, model.tape, model.rows)


@inline
def predict_some(model: Model, count: int) -> None:
    """The same for the first rows of the tape, by the model's own weights."""
    forward_batch(model.plan, model.weights, model.tape, model.rows[:count])


@inline
def backpropagate(model: Model, count: int) -> None:
    """Add these rows' share of the gradient. `transposed` must be up to date."""
    backward(model.plan, model.transposed, model.tape, count, False)
    add_gradient(model.plan, model.tape, count, model.gradient)


@inline
def apply_gradient(model: Model, rate: float) -> None:
    """Take Adam's step, and begin a new gradient."""
    model.updates[0] += 1
    adam_step(
        model.weights, model.gradient, model.moments[0], model.moments[1], rate, model.updates[0]
    )
    clear(model.gradient)


@routine
def descend(model: Model, rate: float) -> None:
    """One update, from a tape that holds a batch and the DELTAS of its outputs."""
    transpose(model.plan, model.weights, model.transposed)
    backpropagate(model, len(model.rows))
    apply_gradient(model, rate)


@routine
def follow(target: Array, weights: Array, share: float) -> None:
    """Move a target network this share of the way to the weights."""
    for at in range(0, weights.size, TILE):
        behind = load(target, at, zeros(TILE))
        ahead = load(weights, at, behind)
        store(target, at, ahead if share == 1 else behind + (ahead - behind) * share)
