"""The lander, its flames and its ghost. Shapes are in `UNIT`s from the hull's origin."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import ceil, cos, degrees, floor, sin

import numpy as np
import pygame
from pygame import Rect, Surface

from studio.render.camera import Camera
from studio.render.colours import mixed
from studio.render.panel import between
from studio.render.sprites import Point, blank, blend, from_channels, glow, offsets, place
from studio.task import HULL_OUTLINE, Flight, Outcome
from studio.telemetry import ground_height

UNIT = 1 / 30  # metres
REACH = 37  # No part lies further from the origin.
EDGE = "#232a3f"
NOZZLE = (0, -14)
THRUSTER = (19, 11.5)

type Part = tuple[str, Sequence[Point]]


def _box(left: float, bottom: float, right: float, top: float) -> list[Point]:
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def _round(x: float, y: float, radius: float) -> list[Point]:
    return [(x + radius * cos(k * np.pi / 8), y + radius * sin(k * np.pi / 8)) for k in range(16)]


def _strut(start: Point, end: Point, width: float) -> list[Point]:
    along = complex(*end) - complex(*start)
    side = along / (abs(along) or 1) * 0.5j * width
    ends = complex(*start), complex(*end)
    return [
        (z.real, z.imag) for z in (ends[0] + side, ends[1] + side, ends[1] - side, ends[0] - side)
    ]


# fmt: off
_HULL: tuple[Part, ...] = (
    ("#59627c", [(-3.5, -9), (3.5, -9), (6.5, -14.5), (-6.5, -14.5)]),  # nozzle
    ("#8d97b2", [(-3.5, -9), (-1, -9), (-2, -14.5), (-6.5, -14.5)]),
    ("#aab3ca", _strut((7, 16), (9, 23), 1)),  # aerial
    ("#eef2fb", [(5.5, 24.8), (12.3, 22.6), (10.4, 21.6), (7.3, 22.3)]),
    ("#7c86a2", _box(-8, 16, 0, 19.3)),  # hatch
    ("#6f7994", _box(-19, 9.5, 19, 13.5)),  # side thrusters
    (EDGE, [(-17.7, -10.7), (17.7, -10.7), (17.7, 0.5), (16, 2), (16, 11), (11, 17.7),
            (-11, 17.7), (-16, 11), (-16, 2), (-17.7, 0.5)]),
    ("#d9dfee", [(-15.3, 2), (15.3, 2), (15.3, 10.8), (10.6, 17), (-10.6, 17), (-15.3, 10.8)]),
    ("#fbfcff", [(-15.3, 2), (-9, 2), (-9, 11), (-6, 17), (-10.6, 17), (-15.3, 10.8)]),
    ("#9fa9c3", [(15.3, 2), (9, 2), (9, 11), (6, 17), (10.6, 17), (15.3, 10.8)]),
    ("#4a5470", _round(0, 9.6, 5.6)),  # porthole
    ("#123a78", _round(0, 9.6, 4.5)),
    ("#3f9bff", _round(-0.6, 10.2, 3.4)),
    ("#dff1ff", _round(-1.7, 11.3, 1.2)),
    ("#e3a32f", _box(-17, -10, 17, 0)),  # foil
    ("#ffd877", _box(-17, -10, -9, 0)),
    ("#a96b18", _box(9, -10, 17, 0)),
    ("#f4bf4e", [(-9, 0), (3, 0), (-9, -10)]),
    ("#c98822", [(9, -10), (-1, -10), (9, -2)]),
    ("#3a4259", _box(-17, -0.4, 17, 1.6)),
)
# fmt: on
_RESTING_LEGS = ((25.4, -8.8, 0.4), (-25.4, -8.8, -0.4))


def _leg(x: float, y: float, angle: float) -> list[Part]:
    """The parts of a leg whose middle and angle are given from the hull's."""
    side = 1 if x > 0 else -1
    knee = x - 8 * sin(angle), y + 8 * cos(angle)
    foot = x + 7.4 * sin(angle), y - 7.4 * cos(angle)
    sole = [
        (foot[0] + dx, foot[1] + dy) for dx, dy in ((-4.5, -1.5), (4.5, -1.5), (2.5, 1), (-2.5, 1))
    ]
    return [
        ("#8590ad", _strut((15 * side, -9), (x, y), 1.4)),
        ("#8590ad", _strut((15 * side, -1), knee, 2.4)),
        ("#a9b3cc", _strut(knee, foot, 2)),
        ("#d99a2b", _strut(knee, (x, y), 3.2)),
        ("#8590ad", sole),
    ]


def _paint(
    parts: Sequence[Part], scale: float, angle: float, shift: Point, tint: Callable[[str], str]
) -> Surface:
    """Drawn large and shrunk, with the origin `shift` pixels from the middle."""
    half, fine = ceil(REACH * UNIT * scale) + 1, 4 if scale < 30 else 3 if scale < 55 else 2
    art = blank((2 * half * fine,) * 2, tint("#59627c"))
    c, s = cos(angle) * UNIT * scale * fine, sin(angle) * UNIT * scale * fine
    u, v = (half + shift[0]) * fine, (half + shift[1]) * fine
    for colour, corners in parts:
        points = [(u + c * x - s * y, v - s * x - c * y) for x, y in corners]
        pygame.draw.polygon(art, tint(colour), points)
    return pygame.transform.smoothscale(art, (2 * half,) * 2)


@lru_cache(maxsize=64)
def _charred(colour: str) -> str:
    return mixed(colour, "#2a2228", 0.6)


def draw_lander(canvas: Surface, camera: Camera, flight: Flight, time: float) -> list[Rect]:
    (x, y, angle), *legs = between(flight.poses, time).tolist()
    c, s = cos(angle), sin(angle)
    parts: list[Part] = []
    for leg_x, leg_y, leg_angle in legs:
        dx, dy = (leg_x - x) / UNIT, (leg_y - y) / UNIT
        parts += _leg(c * dx + s * dy, c * dy - s * dx, leg_angle - angle)

    def anchor(local: Point) -> Point:
        dx, dy = local[0] * UNIT, local[1] * UNIT
        return camera.point(x + c * dx - s * dy, y + s * dx + c * dy)

    main, side = _throttle(flight, time)
    touched = [glow(canvas, anchor((0, -24)), 1.7 * camera.scale, "#ff9a3c", 0.5 * main)]
    # Flames stop at the ground.
    canvas.set_clip((0, 0, camera.size[0], ceil(camera.row(ground_height(flight, x + s)))))
    touched += _flames(canvas, camera.scale, anchor, angle, main, side, time)
    canvas.set_clip(None)
    column, row = camera.point(x, y)
    wrecked = flight.outcome == Outcome.CRASHED and time > flight.steps + 2
    tint = _charred if wrecked else str
    sprite = _paint([*parts, *_HULL], camera.scale, angle, (column % 1, row % 1), tint)
    return [*touched, place(canvas, sprite, (floor(column), floor(row)))]


def _throttle(flight: Flight, time: float) -> list[float]:
    """Power with a short afterglow, or a discrete pilot's flames would strobe."""
    step = int(time)
    recent = flight.power[max(step - 3, 0) : step + 2].tolist()
    recent += [[0.0, 0.0]] * max(step + 1 - flight.steps, 0)
    weights = (0.34, 0.28, 0.19, 0.12, 0.07)
    pairs = list(zip(weights, reversed(recent), strict=False))
    return [sum(weight * power[engine] for weight, power in pairs) for engine in (0, 1)]


@lru_cache(maxsize=128)
def _plume(length: int, width: int) -> Surface:
    """A flame that points down from its top edge."""
    x, y = offsets(2 * width + 1, length)
    along = np.clip(y / length + 0.5, 0, 1)
    girth = width * (0.62 + 1.5 * along) * (1 - along) ** 0.9 + 0.01
    heat = np.clip(1 - (x / girth) ** 2, 0, 1) * (1 - along) ** 0.75
    colour = blend("#ff4a1c", "#ffb52e", heat * 2.1)
    colour += ((255, 252, 235) - colour) * np.clip(heat * 3 - 1.55, 0, 1)[..., None]
    return from_channels(colour, heat * 2.4)


def _flames(
    canvas: Surface,
    scale: float,
    anchor: Callable[[Point], Point],
    angle: float,
    main: float,
    side: float,
    time: float,
) -> list[Rect]:
    flicker = 1 + 0.07 * sin(time * 2.1) + 0.05 * sin(time * 3.7)
    touched = []

    def jet(root: Point, way: Point, turn: float, length: float, width: float) -> None:
        pixels = max(2 * round(length * flicker * UNIT * scale / 2), 2)
        plume = _plume(pixels, max(round(width * UNIT * scale), 1))
        half = pixels / scale / UNIT / 2 - 1
        middle = anchor((root[0] + way[0] * half, root[1] + way[1] * half))
        touched.append(place(canvas, pygame.transform.rotozoom(plume, turn, 1), middle))

    if main > 0.05:
        jet(NOZZLE, (0, -1), degrees(angle), 12 + 42 * main, 8)
    if abs(side) > 0.05:
        way = -1 if side > 0 else 1  # The exhaust leaves opposite the push.
        root = way * THRUSTER[0], THRUSTER[1]
        jet(root, (way, 0), degrees(angle) + 90 * way, 6 + 18 * abs(side), 3.6)
    return touched


_GHOST: tuple[Part, ...] = (
    *(part for leg in _RESTING_LEGS for part in _leg(*leg)),
    _HULL[0],
    ("", (HULL_OUTLINE / UNIT).tolist()),
)
_GHOST_FLAME: Part = ("", [(-4.5, -17), (4.5, -17), (0, -34)])
_GHOST_PORTHOLE: Part = (EDGE, _round(0, 8, 4.5))
GHOST_TURN = np.pi / 60  # Ghosts turn in steps of this, so that their sprites can be kept.


@lru_cache(maxsize=2 * 120)
def _silhouette(scale: float, turn: int, burning: bool) -> Surface:
    parts = [*_GHOST, _GHOST_PORTHOLE, *[_GHOST_FLAME] * burning]
    return _paint(
        parts, scale, turn * GHOST_TURN, (0, 0), lambda c: "#606060" if c == EDGE else "#ffffff"
    )


def ghost(scale: float, turn: int, burning: bool, colour: str, opacity: float) -> Surface:
    silhouette = _silhouette(scale, turn % 120, burning)
    sprite = blank(silhouette.get_size(), colour, opacity)
    sprite.blit(silhouette, (0, 0), special_flags=pygame.BLEND_RGBA_MULT)
    return sprite
