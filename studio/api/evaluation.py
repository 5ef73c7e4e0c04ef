"""`studio.evaluate`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal

import numpy as np

from studio import consent
from studio.api.display import html_card, returns_svg
from studio.errors import InputError
from studio.halt import NEVER
from studio.lab.evaluation import Estimate, checked_seeds, evaluate_in_parts
from studio.lab.pilots import locate, open_pilot
from studio.lab.setup import make_engine
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.policy import Policy
from studio.progress_bar import progress_bar
from studio.seeds import TEST_EPISODES
from studio.sim.engine import chooser
from studio.task import Array, Episodes, Outcome, Task
from studio.typed import check_name
from studio.usercode.pilots import FunctionPolicy


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A pilot's score. Each array has one entry for each episode, in the order of their seeds."""

    mean: float
    std: float
    ci95: float
    """The half-width of the mean's 95% interval."""
    returns: Array
    lengths: Array
    outcomes: Array
    """"landed", "crashed", "out_of_bounds" or "timed_out"."""
    on_pad: Array
    engine: str
    world: str
    sampled: bool
    """Whether actions were drawn at random, rather than greedily."""
    assumed: bool
    """Whether the pilot's file left open how it acts."""
    _facts: Mapping[str, str] = field(kw_only=True)

    def __repr__(self) -> str:
        return f"<Result {'; '.join(f'{name}: {text}' for name, text in self._facts.items())}>"

    def _repr_html_(self) -> str:
        return html_card(self._facts, returns_svg(self.returns))


def evaluate(
    pilot: str | PathLike[str] | Policy | Callable[[Any], Any],
    episodes: int = TEST_EPISODES,
    first_seed: int = 0,
    *,
    continuous: bool | None = None,
    engine: Literal["gymnasium", "fast"] = "gymnasium",
    sample: bool = False,
    run_code: bool = False,
    threads: int | None = None,
    progress: bool = True,
    **world: Any,
) -> Result:
    """Score a file, a run, a bundled pilot, a policy or any callable, on real Gymnasium.

    A callable takes one observation, needs `continuous`, and flies one episode after another. A
    `.py` file runs only with `run_code=True`. Keywords such as `wind_power=10` change the world.
    `sample` draws actions at random, as a pilot from ppo or sac did in training.
    """
    name = check_name("engine", engine, ["gymnasium", "fast"], "engine")
    seeds, parts = checked_seeds(episodes, first_seed), []
    with make_engine(name, threads) as flier, progress_bar(shown=progress, logged=False) as show:
        flown = _pilot(pilot, continuous, run_code)
        task, policy = flown.task.changed(**world), flown.policy
        ensure_compiled("training" if name == "fast" else "flying", NEVER)
        flights = evaluate_in_parts(flier, policy, task, episodes, first_seed, sample=sample)
        # A function may keep a memory, or mind being on a thread.
        if isinstance(policy, FunctionPolicy) and not sample:
            choose = chooser(task, policy, np.zeros(1, np.intp))
            flights = (flier.launch(task, seed).fly_out(choose) for seed in seeds[:, None])
        for part in flights:
            parts.append(part)
            done = int(part.seeds[-1]) - first_seed + 1
            show(done / episodes, f"{done:,} of {episodes:,} episodes")
    return _result(flown, task, name, Episodes.joined(parts), sample)


def _pilot(given: Any, continuous: bool | None, run_code: bool) -> Pilot:
    if isinstance(given, str | PathLike):
        if run_code:
            consent.allow(locate(given)[0])
        pilot = open_pilot(given)
    elif not callable(given):
        raise InputError(f"Expected a path, a policy or a callable, got {given!r:.60}.")
    elif isinstance(given, Policy) or continuous is not None:
        policy = given if isinstance(given, Policy) else FunctionPolicy(given, bool(continuous))
        pilot = Pilot(policy, Task(actions="continuous" if policy.continuous else "discrete"))
    else:
        raise InputError("Say which lander this callable flies, with continuous=True or False.")
    if continuous not in (None, pilot.task.continuous):
        raise InputError(
            f"This pilot flies the {pilot.task.actions} lander, so leave out continuous=."
        )
    return pilot


def _result(pilot: Pilot, task: Task, engine: str, flown: Episodes, sampled: bool) -> Result:
    estimate = Estimate.of(flown.returns)
    title = "Gymnasium score" if engine == "gymnasium" else "Fast engine's estimate"
    title += " with sampled actions" * sampled
    marks = ", ".join(filter(None, [task.world_label, "assumed" * pilot.assumed]))
    shares = (f"{key.replace('_', ' ')} {share:.0%}" for key, share in flown.shares().items())
    facts = {
        f"{title} ({marks})" if marks else title: f"{estimate} over {len(flown):,} episodes",
        "Pilot": f"{pilot.policy.summary}, {task.actions} lander",
        "Endings": ", ".join(shares),
    }
    outcomes = np.array([outcome.key for outcome in Outcome])[flown.outcomes]
    return Result(
        estimate.mean,
        estimate.std,
        estimate.ci95,
        flown.returns,
        flown.lengths,
        outcomes,
        flown.on_pad,
        engine,
        task.world_label or "standard",
        sampled,
        pilot.assumed,
        _facts=facts,
    )
