"""Turns flying into `Flight` records, which the viewport and the video export play."""

import numpy as np

from studio.halt import NEVER, Halt
from studio.seeds import Seeds
from studio.sim.engine import Engine, Flyer, checked_members, chooser
from studio.task import Array, Flight, Outcome, Task


class Recorder:
    """Launches a fleet and keeps every frame of it."""

    def __init__(self, engine: Engine, task: Task, seeds: Seeds, *, halt: Halt = NEVER) -> None:
        self.fleet = engine.launch(task, seeds, halt=halt)
        self._task = task
        self._terrain = self.fleet.terrain()
        self._frames: list[tuple[Array, ...]] = []
        self._keep()

    def step(self, actions: Array) -> None:
        self.fleet.step(actions)
        self._keep()

    def _keep(self) -> None:
        fleet = self.fleet
        arrays = fleet.states, fleet.power, fleet.rewards, fleet.observations, fleet.lost_power
        self._frames.append((fleet.poses(), *(array.copy() for array in arrays)))

    def flights(self) -> list[Flight]:
        """Each lander's flight so far."""
        tracks = [np.stack(track, axis=1) for track in zip(*self._frames, strict=True)]
        task, episodes, flights = self._task, self.fleet.episodes, []
        for row, seed in enumerate(episodes.seeds.tolist()):
            frames = slice(episodes.lengths[row] + 1)
            poses, states, power, rewards, seen, lost = (track[row, frames] for track in tracks)
            flights.append(
                Flight(
                    *(task.drawn(seed), seed, self._terrain[row], poses, states, power, rewards),
                    outcome=Outcome(episodes.outcomes[row]),
                    noisy=seen if task.sensor_noise else None,
                    lost_power=lost if task.engine_failure else None,
                )
            )
        return flights


def record(
    engine: Engine,
    task: Task,
    flyer: Flyer,
    seeds: Seeds,
    members: Array | None = None,
    *,
    halt: Halt = NEVER,
) -> list[Flight]:
    """The episodes that `Engine.score` would fly, frame by frame."""
    choose = chooser(task, flyer, checked_members(task, flyer, len(seeds), members), halt)
    recorder = Recorder(engine, task, seeds, halt=halt)
    while len(recorder.fleet.flying):
        recorder.step(choose(recorder.fleet))
    return recorder.flights()
