"""The lander as Gymnasium builds it, and the tolerances of Box2D 2.3. In SI units."""

from math import hypot, pi
from typing import NamedTuple

import numpy as np

from studio.task import (
    HEIGHT,
    HULL_OUTLINE,
    LEG_OUTLINE,
    STEPS_PER_SECOND,
    TERRAIN_POINTS,
    WIDTH,
    Array,
)


def _mass_properties(outline: Array, density: float) -> tuple[float, float, float]:
    """A symmetric polygon's mass, the height of its centre, and its inertia about that centre."""
    a, b = outline, np.roll(outline, -1, axis=0)
    masses = density * (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2  # of triangles from the origin
    centre = masses @ (a + b)[:, 1] / 3 / masses.sum()
    inertia = masses @ (a * a + a * b + b * b).sum(axis=1) / 6 - masses.sum() * centre**2
    return float(masses.sum()), float(centre), float(inertia)


class Face(NamedTuple):
    """One side of an outline, anticlockwise: its first corner, outward normal and length."""

    x: float
    y: float
    normal_x: float
    normal_y: float
    length: float


type Faces = tuple[Face, ...]
"""A tuple, unlike an array, has its length in its type, so loops over it unroll and fold."""


def _faces(outline: Array) -> Faces:
    along = np.roll(outline, -1, axis=0) - outline
    lengths = np.hypot(*along.T)
    table = np.column_stack([outline, along[:, 1] / lengths, -along[:, 0] / lengths, lengths])
    return tuple(Face(*row) for row in table.tolist())


DT = 1 / STEPS_PER_SECOND

HULL_MASS, HULL_CENTRE, HULL_INERTIA = _mass_properties(HULL_OUTLINE, 5.0)
LEG_MASS, _, LEG_INERTIA = _mass_properties(LEG_OUTLINE, 1.0)
TOTAL_MASS = HULL_MASS + 2 * LEG_MASS
HULL_FACES, LEG_FACES = _faces(HULL_OUTLINE - (0, HULL_CENTRE)), _faces(LEG_OUTLINE)
HULL_RADIUS, LEG_RADIUS = (
    max(hypot(face.x, face.y) for face in faces) for faces in (HULL_FACES, LEG_FACES)
)
FRICTION = (0.1 * 0.2) ** 0.5

# Both legs turn about the hull's origin, which lies this far inward and upward of a leg's centre.
HIP_INWARD, HIP_UPWARD = 20 / 30, 18 / 30
# A leg's splay is its outward angle from the hull. Gymnasium's limits, 0.4 and 0.9, count from the
# 0.05 inward at which the legs are created.
FIRST_SPLAY = -0.05
INNER_STOP, OUTER_STOP = 0.4 + FIRST_SPLAY, 0.9 + FIRST_SPLAY
MOTOR_SPEED = 0.3  # rad/s, inward
MOTOR_IMPULSE = 40 * DT  # N m s, the most in one step
MOTOR_INERTIA = 1 / (1 / HULL_INERTIA + 1 / LEG_INERTIA)

MAIN_THRUST, SIDE_THRUST = 13.0, 0.6  # N s for each metre between a nozzle and its aim
FIRST_PUSH = 1000.0  # N, the most on each axis
SEGMENTS = TERRAIN_POINTS - 1
SEGMENT_WIDTH = WIDTH / SEGMENTS
PAD_LEVEL = HEIGHT / 4

VELOCITY_SWEEPS, POSITION_SWEEPS = 180, 60
SLOP, ANGLE_SLOP = 0.005, 2 * pi / 180
SKIN = 4 * SLOP  # Shapes touch when their outlines come this close.
MAX_SHIFT, MAX_TURN = 0.2, 8 * pi / 180  # in one position correction
MAX_SPIN = pi / 2 / DT
SLEEP_SPEED, SLEEP_SPIN, SLEEP_TIME = 0.01, 2 * pi / 180, 0.5
