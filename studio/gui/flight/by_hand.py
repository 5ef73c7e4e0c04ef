"""Flying by hand, on real Gymnasium. It runs on a worker thread, and knows no Qt."""

import time
from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from studio.gui.flight.recordings import FlightRecorder, Recording
from studio.halt import Halt
from studio.pilot import Pilot
from studio.render.panel import Panel
from studio.sim.recording import Recorder
from studio.task import STEPS_PER_SECOND, Array, Task

READY = "Press ↑ for thrust, or ← → to steer. The − key slows time."
AGAIN = "Enter flies again, N takes the next seed."
SIDE_THROTTLE = 0.55  # Full power spins the continuous lander faster than people can answer.


@dataclass
class HeldKeys:
    """Written by the GUI thread and read by the flying one."""

    up: bool = False
    left: bool = False
    right: bool = False
    speed: float = 0.0
    """Times the speed of life. At 0 the flight waits."""

    def action(self, task: Task, step: int) -> Array:
        side = self.right - self.left
        if task.continuous:
            return np.array([[1 if self.up else -1, side * SIDE_THROTTLE]], np.float32)
        # The discrete lander has one engine at a time, so two keys take turns.
        if side and not (self.up and step % 2):
            return np.array([2 + side])
        return np.array([2 * self.up])


def fly_by_hand(
    flight_recorder: FlightRecorder, champion: Pilot, seed: int, held_keys: HeldKeys, halt: Halt
) -> Generator[Recording, None, Recording]:
    """Yields the flight so far after every step, beside the champion's ghost."""
    ghost = flight_recorder.fly(champion, seed, halt)
    recorder = Recorder(flight_recorder.engine(halt), champion.task, np.array([seed]), halt=halt)
    adviser = replace(champion, name=f"{champion.name or 'The champion'}, in your seat")

    def so_far(prompt: str = "") -> Recording:
        panel = Panel(recorder.flights()[0], "You", (ghost,), "ghost", prompt=prompt)
        return Recording(champion, (panel,), (adviser,))

    yield so_far(READY)
    step, due = 0, time.monotonic()
    while len(recorder.fleet.flying):
        speed = held_keys.speed
        # After a hiccup, carry on from now: a burst of steps would crash the player.
        due = max(due + 1 / (STEPS_PER_SECOND * (speed or 1)), time.monotonic())
        halt.wait(due - time.monotonic())
        halt.check()
        if held_keys.speed:
            recorder.step(held_keys.action(champion.task, step))
            step += 1
            yield so_far()
    return so_far(AGAIN)
