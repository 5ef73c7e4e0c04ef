"""What the simulator knows about each lander, and where that lies in memory.

Memory is a float32 array: one `Batch` block of scratch space, then a `Lander` block for every LANES
landers.
"""

from typing import Annotated

from studio.kernels.jit import HAS_AVX512, inline
from studio.kernels.vectors import Vector, aligned_zeros
from studio.kernels.views import size_of, viewer
from studio.sim.fast.constants import SEGMENTS
from studio.task import OBSERVATIONS, TERRAIN_POINTS, Array

LANES = 16 if HAS_AVX512 else 8  # Results are the same for both.
RIGHT, LEFT = 0, 1  # the legs, in Gymnasium's order


class Velocity:
    vx: Vector
    vy: Vector
    spin: Vector


class Body:
    x: Vector  # the centre of mass
    y: Vector
    angle: Vector
    sin: Vector
    cos: Vector
    vx: Vector
    vy: Vector
    spin: Vector


class Hip:
    """The impulses that a joint gave its leg in the last step. The next step starts from them."""

    pin_x: Vector
    pin_y: Vector
    motor: Vector
    twist: Vector  # the motor's and the stop's together
    stop: Vector  # the sign that the stop's impulse may take, or 0 between the stops


class Rig:
    """Three bodies and two joints: all that the solver works on."""

    hull: Body
    legs: Annotated[list[Body], 2]
    hips: Annotated[list[Hip], 2]
    solved: Vector  # 1 if the last position solve met its tolerances


class Path:
    """Where a body began this step, and how far it surely is from the ground."""

    x: Vector
    y: Vector
    angle: Vector
    sin: Vector
    cos: Vector
    clearance: Vector
    first_clearance: Vector  # at the start of the step


class Box:
    """The padded box around a leg in which Box2D looks for segments."""

    left: Vector
    right: Vector
    bottom: Vector
    top: Vector


class Point:
    """Where a leg touches the ground. Its gap is normal · (the point in the world) - level."""

    x: Vector  # in the leg's frame
    y: Vector
    normal_x: Vector  # in the world, from the ground toward the leg
    normal_y: Vector
    level: Vector
    on_leg: Vector  # 1 for a point of the leg's outline, -1 for one of the ground's
    used: Vector
    normal: Vector  # the impulse along the normal, as the speed that it gives the leg
    friction: Vector  # the impulse of friction, likewise


class Contact:
    """A leg against one segment of the terrain."""

    segment: Vector
    count: Vector
    features: Annotated[list[Vector], 2]  # A point keeps its impulses while it keeps its feature.
    points: Annotated[list[Point], 2]


class Foot:
    contacts: Annotated[list[Contact], 2]  # for an even and an odd segment
    noticed: Annotated[list[Vector], SEGMENTS]  # higher for later; 0 while outside the leg's box


class Terrain:
    heights: Annotated[list[Vector], TERRAIN_POINTS]
    normals_x: Annotated[list[Vector], SEGMENTS]
    normals_y: Annotated[list[Vector], SEGMENTS]
    peak: Vector


class Weather:
    wind_power: Vector
    turbulence: Vector
    wind_clock: Vector
    twist_clock: Vector


class Record:
    """What whole episodes keep beyond their score. Landers stepped from Python leave it alone."""

    previous: Annotated[list[Vector], len(OBSERVATIONS)]  # the observation before this step
    action: Annotated[list[Vector], 2]
    adjustment: Vector  # the objective's, so far
    touched: Vector
    touchdown_x: Vector
    touchdown_vy: Vector


class Lander:
    rig: Rig
    paths: Annotated[list[Path], 3]  # the legs', then the hull's
    boxes: Annotated[list[Box], 2]
    alive: Vector  # 1; 0 once its episode is over; -1 while it sits a step out
    age: Vector  # steps so far; -1 before the hidden step of a reset
    gravity: Vector
    main: Vector  # engine power for the coming step
    side: Vector
    scatter_along: Vector  # engine noise for the coming step
    scatter_across: Vector
    wind: Vector
    twist: Vector
    touching: Vector  # the most contact points on either leg
    effort: Vector  # that the full solver must make in this step, or 0 in free flight
    wrecked: Vector  # 1 once the hull has touched the ground
    stillness: Vector  # seconds for which all three bodies have been still
    observation: Annotated[list[Vector], len(OBSERVATIONS)]
    shaping: Vector
    reward: Vector
    outcome: Vector
    score: Vector
    fuel: Vector
    record: Record
    weather: Weather
    terrain: Terrain
    feet: Annotated[list[Foot], 2]


class Axis:
    """One of a point's two directions, through a velocity solve."""

    demand: Velocity  # the impulse that stops each unit of the leg's motion; 0 at an unused point
    effect: Velocity  # the motion that each unit of impulse gives
    last_change: Vector


class Axes:
    normal: Axis
    friction: Axis


class Manifold:
    """A leg's one or two points on a segment, gathered for a solve."""

    points: Annotated[list[Point], 2]
    axes: Annotated[list[Axes], 2]
    lift: Vector  # the normal impulse that each unit of friction spares the first point
    coupling: Vector  # the second point's normal impulse that each unit of the first's spares
    pairing: Vector  # how many times more the second needs while the first holds


class Support:
    """A leg touches at most two segments. The one that it came near last is first."""

    manifolds: Annotated[list[Manifold], 2]


class Batch:
    """Landers that need the full solver, gathered from any block so that its lanes are full."""

    rig: Rig
    supports: Annotated[list[Support], 2]
    last_motions: Annotated[list[Velocity], 3]  # before the last sweep: the legs', then the hull's
    last_hips: Annotated[list[Hip], 2]
    source: Vector  # the lander's index, or -1 for an empty lane


HULL = 2  # follows the legs
FLAGS = 6  # where the legs' flags lie in an observation

_BATCH = size_of(Batch) * LANES
_ROW = size_of(Lander) * LANES

_wide_lander, _lander = viewer(Lander, LANES, wide=True), viewer(Lander, LANES, wide=False)
_wide_batch, _batch = viewer(Batch, LANES, wide=True), viewer(Batch, LANES, wide=False)


def new_memory(landers: int) -> Array:
    return aligned_zeros(_BATCH + -(-landers // LANES) * _ROW)


@inline
def landers(memory: Array, block: int) -> Lander:
    return _wide_lander(memory, _BATCH + block * _ROW)


@inline
def lander(memory: Array, index: int) -> Lander:
    return _lander(memory, _BATCH + index // LANES * _ROW + index % LANES)


@inline
def batches(memory: Array) -> Batch:
    return _wide_batch(memory, 0)


@inline
def batch(memory: Array, lane: int) -> Batch:
    return _batch(memory, lane)
