"""The ghosts of a panel: a rival, or a population coloured by fitness."""

from itertools import pairwise

import numpy as np
import pygame
from pygame import Rect, Surface

from studio.render.camera import Camera
from studio.render.colours import Colours, mixed
from studio.render.lander import GHOST_TURN, ghost
from studio.render.panel import Panel, between
from studio.render.sprites import place
from studio.task import Outcome

STROKE_STEPS = 3  # steps in each stroke of a trail


def fitness_colour(fraction: float, colours: Colours) -> str:
    """The ends of the ramp would vanish against one sky or the other."""
    return colours.graded(0.12 + 0.88 * fraction if colours.dark else 0.9 * fraction)


class Ghosts:
    def __init__(self, panel: Panel, camera: Camera, colours: Colours) -> None:
        self._scale = camera.scale
        self._flights = panel.ghosts
        self._colours = [colours.run(1)] * len(panel.ghosts)
        if panel.fitness:
            # By rank, since a few disasters would squeeze all the others into one shade.
            ranks = np.searchsorted(np.sort(panel.fitness), panel.fitness[1:])
            self._colours = [fitness_colour(rank / len(ranks), colours) for rank in ranks]
        self._trails = [mixed(colour, colours.sky_horizon, 0.55) for colour in self._colours]
        # (steps + 1, ghosts, 4): column, row, turn and main power, held after each one's end
        self._tracks = np.zeros((max(f.steps for f in panel.ghosts) + 1, len(panel.ghosts), 4))
        for index, flight in enumerate(panel.ghosts):
            x, y, angle = flight.poses[:, 0].T
            track = [camera.column(x), camera.row(y), angle / GHOST_TURN, flight.power[:, 0]]
            self._tracks[:, index] = [values[-1] for values in track]
            self._tracks[: len(x), index] = np.transpose(track)

    def trails(self, layer: Surface, start: int, end: int) -> list[Rect]:
        """Add strokes `start` to `end` of each trail to a layer that lasts."""
        points = self._tracks[
            start * STROKE_STEPS : end * STROKE_STEPS + 1 : STROKE_STEPS, :, :2
        ].tolist()
        return [
            pygame.draw.aaline(layer, colour, before, after).inflate(2, 2)
            for earlier, later in pairwise(points)
            for colour, before, after in zip(self._trails, earlier, later, strict=True)
            if before != after
        ]

    def draw(self, canvas: Surface, time: float) -> list[Rect]:
        touched = []
        states = zip(
            self._flights, self._colours, between(self._tracks, time).tolist(), strict=True
        )
        for flight, colour, (column, row, turn, power) in reversed(list(states)):
            flying = time < flight.steps
            opacity = 0.55 if flying or flight.outcome == Outcome.LANDED else 0.25
            sprite = ghost(self._scale, round(turn), flying and power > 0, colour, opacity)
            touched.append(place(canvas, sprite, (column, row)))
        return touched
