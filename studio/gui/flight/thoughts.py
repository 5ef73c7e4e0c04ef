"""What goes on inside a policy for one observation, as numbers ready to draw."""

from dataclasses import dataclass

import numpy as np

from studio.policy import Network, Policy, Table
from studio.task import CONTINUOUS_ACTIONS, DISCRETE_ACTIONS, Array

MOST_LAYERS = 4
LOUDEST_UNITS = 8
LINKS_EACH = 3
INPUT_RANGES = np.array([0.5, 1.4, 0.8, 0.8, 0.5, 0.8, 1, 1])
"""The size at which each observation counts as large."""

type Link = tuple[int, int, float]
"""A unit, a unit of the following layer, and the signal between them from -1 to 1."""


@dataclass(frozen=True, eq=False)
class Thought:
    inputs: Array
    outputs: Array
    firing: tuple[bool, ...]
    """Which outputs act."""
    layers: tuple[Array, ...] = ()
    """Hidden activations, each layer scaled to at most ±1."""
    links: tuple[list[Link], ...] = ()
    """The strongest signals into each of those layers, and then into the outputs."""
    omitted: int = 0
    """Hidden layers left out before the last one."""
    bins: tuple[tuple[int, int], ...] = ()
    """For a table: each input's bin, and how many it has."""

    @property
    def output_names(self) -> tuple[str, ...]:
        return CONTINUOUS_ACTIONS if len(self.outputs) == 2 else DISCRETE_ACTIONS


def _scaled(values: Array) -> Array:
    finite = np.nan_to_num(values.astype(float))
    return finite / (abs(finite).max() or 1)


def _strongest(values: Array, weights: Array) -> list[Link]:
    sources = np.argsort(-abs(values))[:LOUDEST_UNITS]
    signals = _scaled(_scaled(values[sources])[:, None] * weights[sources])
    targets = np.argsort(-abs(signals), axis=1)[:, :LINKS_EACH]
    return [
        (source, target, float(signals[row, target]))
        for row, source in enumerate(sources.tolist())
        for target in targets[row].tolist()
    ]


def think(policy: Policy, observation: Array) -> Thought:
    batch = observation[None]
    action = policy.act(batch)[0]
    if policy.continuous:
        outputs, firing = action, (bool(action[0] > 0), bool(abs(action[1]) > 0.5))
    else:
        outputs = np.eye(len(DISCRETE_ACTIONS))[action]
        firing = tuple(outputs.astype(bool).tolist())
    if isinstance(policy, Table):
        pairs = zip(policy.edges, observation, strict=False)
        bins = [(int(np.searchsorted(edges, value)), policy.bins) for edges, value in pairs]
        bins += [(int(leg > 0.5), 2) for leg in observation[len(bins) :]]
        return Thought(observation, policy.action_values(batch)[0], firing, bins=tuple(bins))
    if not isinstance(policy, Network):
        return Thought(observation, outputs, firing)
    values = [observation, *(layer[0] for layer in policy.trace(batch))]
    hidden = list(range(1, len(values) - 1))
    shown = hidden if len(hidden) <= MOST_LAYERS else [*hidden[: MOST_LAYERS - 1], hidden[-1]]
    links = tuple(
        _strongest(values[source], policy.layers[source].weights) if target == source + 1 else []
        for source, target in zip([0, *shown], [*shown, len(values) - 1], strict=True)
    )
    outputs = outputs if policy.continuous else np.nan_to_num(values[-1])
    layers = tuple(_scaled(values[index]) for index in shown)
    return Thought(observation, outputs, firing, layers, links, len(hidden) - len(shown))
