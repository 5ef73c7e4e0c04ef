"""Trail, dust, misfires and wreckage. Each follows the time alone, so scrubbing shows the same."""

from math import cos, exp, sin

import numpy as np
from pygame import Rect, Surface

from studio.ranges import ends
from studio.render.camera import Camera
from studio.render.colours import Colours, mixed
from studio.render.lander import NOZZLE, THRUSTER, UNIT
from studio.render.panel import END_PAUSE, between, step_at
from studio.render.sprites import disc, glow, place_faded
from studio.task import STEPS_PER_SECOND, Array, Flight, Outcome
from studio.telemetry import ground_height

TRAIL_EVERY = 4  # steps between dots, so that their spacing shows the speed
DUST_LIFE = 36  # steps
DUST_REACH = 3.2  # metres of height from which the main engine stirs the ground
SOOT_LIFE, SPARK_LIFE = 26, 5  # steps
_RANDOM = np.random.default_rng(0).random((64, 3)).tolist()


def _joined(rects: list[Rect]) -> list[Rect]:
    shown = [rect for rect in rects if rect]
    return [shown[0].unionall(shown)] if shown else []


def trail(canvas: Surface, camera: Camera, flight: Flight, time: float, colour: str) -> list[Rect]:
    path = flight.poses[: step_at(flight, time) + 1 : TRAIL_EVERY, 0, :2][::-1]
    radius = max(round(camera.scale * 0.05, 1), 1.0)
    dots = [disc(radius, colour, opacity) for opacity in (1, 0.88, 0.76, 0.64, 0.52, 0.42)]
    corners = np.stack([camera.column(path[:, 0]), camera.row(path[:, 1])], axis=1)
    corners += 0.5 - dots[0].get_width() / 2
    stamps = [(dots[min(age // 5, 5)], corner) for age, corner in enumerate(corners.tolist())]
    return _joined(canvas.blits(stamps) or [])


def _puff(
    canvas: Surface, camera: Camera, x: float, y: float, radius: float, colour: str, opacity: float
) -> Rect:
    pixels = max(round(radius * 16) / 16 * camera.scale, 1.0)
    return place_faded(canvas, disc(pixels, colour, blur=pixels * 1.6), camera.point(x, y), opacity)


def dust(
    canvas: Surface, camera: Camera, flight: Flight, time: float, colours: Colours
) -> list[Rect]:
    """Each step of thrust near the ground throws a puff sideways from where the exhaust hits."""
    steps = slice(max(int(time) - DUST_LIFE + 1, 0), step_at(flight, time) + 1)
    hulls = flight.poses[steps, 0]
    heights = hulls[:, 1] - ground_height(flight, hulls[:, 0])
    stirs = flight.power[steps, 0] * (1 - heights / DUST_REACH)
    touched = []
    for index in np.flatnonzero(stirs > 0.05).tolist():
        born, (x, _, angle) = steps.start + index, hulls[index].tolist()
        if cos(angle) < 0.5:
            continue
        age, (way, speed, lift) = (time - born) / DUST_LIFE, _RANDOM[born % len(_RANDOM)]
        x += sin(angle) * heights[index]
        x += (1 if way > 0.5 else -1) * (0.2 + (1 + 1.8 * speed) * (1 - exp(-2.2 * age)))
        y = ground_height(flight, x) + 0.08 + 0.55 * lift * age
        opacity = min(1.1 * stirs[index], 0.5) * (1 - age)
        touched.append(_puff(canvas, camera, x, y, 0.14 + 0.3 * age, colours.ground_rim, opacity))
    return _joined(touched)


def misfires(
    canvas: Surface, camera: Camera, flight: Flight, time: float, colours: Colours
) -> list[Rect]:
    """An engine that fails flashes red, and leaves a puff of soot hanging where it was."""
    if flight.lost_power is None:
        return []
    first = max(int(time) - SOOT_LIFE + 1, 0)
    lost, touched = flight.lost_power[first : step_at(flight, time) + 1], []
    soot = mixed(colours.muted, colours.sky_top if colours.dark else colours.text, 0.15)
    for index, engine in np.argwhere(lost).tolist():
        born, way = first + index, -1 if lost[index, engine] > 0 else 1
        mount = complex(way * THRUSTER[0], THRUSTER[1]) if engine else complex(*NOZZLE)
        outward, size = (complex(way), 0.6) if engine else (-1j, 1.0)
        age, scatter = (time - born) / SOOT_LIFE, _RANDOM[born % len(_RANDOM)][0] - 0.5
        drift = outward * size * (0.15 + (1 + 0.9j * scatter) * (1 - exp(-3 * age)))
        at = _on_hull(flight.poses[born], mount * UNIT + drift)
        touched.append(_puff(canvas, camera, *at, size * (0.13 + 0.2 * age), soot, 0.8 * (1 - age)))
        if (heat := 1 - (time - born) / SPARK_LIFE) > 0:
            at = _on_hull(between(flight.poses, time), mount * UNIT + 0.1 * outward)
            touched.append(_puff(canvas, camera, *at, 0.19 * size, "#ff3b30", heat))
    return _joined(touched)


def _on_hull(poses: Array, offset: complex) -> tuple[float, float]:
    x, y, angle = poses[0].tolist()
    turned = offset * complex(cos(angle), sin(angle))
    return x + turned.real, y + turned.imag


def wreck(
    canvas: Surface, camera: Camera, flight: Flight, time: float, colours: Colours
) -> list[Rect]:
    """Smoke, a fireball and sparks, after a crash."""
    age = (time - flight.steps) / END_PAUSE
    if flight.outcome != Outcome.CRASHED or not 0 < age < 1:
        return []
    x, y, _ = between(flight.poses, time)[0].tolist()
    touched, smoke = [], mixed(colours.ground_deep, colours.ground_rim, 0.35 * colours.dark)
    spread = 1 - exp(-7 * age)
    for way, speed, size in _RANDOM[:12]:
        at = x + (way - 0.5) * 1.9 * spread, y + speed * (0.7 * spread + 1.6 * age)
        radius = 0.2 + (0.15 + 0.3 * size) * spread
        touched.append(_puff(canvas, camera, *at, radius, smoke, 0.6 * spread * (1 - age)))
    touched.append(glow(canvas, camera.point(x, y), 3 * camera.scale, "#ff7a2c", 1.3 - 2.4 * age))
    for colour, count, life in (("#ff6a24", 9, 0.5), ("#ffc247", 6, 0.36), ("#fff8e0", 3, 0.2)):
        for way, speed, size in _RANDOM[20 : 20 + count] if age < life else ():
            at = x + (way - 0.5) * 3.4 * life * spread, y + (speed - 0.2) * 2.2 * life * spread
            radius = (0.25 + 0.3 * size) * (0.5 + spread)
            touched.append(_puff(canvas, camera, *at, radius, colour, 1 - (age / life) ** 2))
    seconds, (gravity, _) = (time - flight.steps) / STEPS_PER_SECOND, ends(flight.task.gravity)
    for way, speed, heat in _RANDOM[30:60]:
        heading, pace = 0.2 + 2.74 * way, 2.5 + 5 * speed
        spark_x = x + pace * cos(heading) * seconds
        spark_y = y + pace * sin(heading) * seconds + gravity * 0.35 * seconds**2
        if spark_y > ground_height(flight, spark_x):
            colour = "#ffd27a" if heat > 0.5 and colours.dark else "#ff7a2c"
            spark = disc(max(round(camera.scale * 0.04, 1), 1.0), colour)
            touched.append(place_faded(canvas, spark, camera.point(spark_x, spark_y), 1 - age**2))
    return _joined(touched)
