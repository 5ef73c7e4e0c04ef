"""A seed's terrain and the landing pad, over the sky."""

from functools import lru_cache

import numpy as np
import pygame
from pygame import Rect, Surface

from studio.render.camera import Camera
from studio.render.colours import Colours, mixed, rgb
from studio.render.sky import across, land, sky
from studio.render.sprites import blank, blend, disc, from_channels, glow, offsets, place
from studio.task import PAD_LEFT, PAD_RIGHT, TERRAIN_POINTS, WIDTH, Array, Flight, Outcome

SPACING = WIDTH / (TERRAIN_POINTS - 1)
BEYOND = 40  # made-up terrain points past each edge of the world, for wide pictures
LIGHTS = np.linspace(PAD_LEFT + 0.35, PAD_RIGHT - 0.35, 7).tolist()
DECK = 0.26  # the pad's thickness, in metres


def pad_height(flight: Flight) -> float:
    return float(flight.terrain[TERRAIN_POINTS // 2])


def backdrop(flight: Flight, camera: Camera, colours: Colours) -> Surface:
    """All that stands still during a flight."""
    surface = sky(camera, colours).copy()
    random = np.random.default_rng(flight.seed)
    left, right = random.uniform(2.3, 4.3, (2, BEYOND))
    knots = SPACING * np.arange(-BEYOND, TERRAIN_POINTS + BEYOND)
    heights = np.concatenate([left, flight.terrain, right])
    skyline = camera.row(np.interp(across(camera), knots, heights))

    depth = np.arange(camera.size[1]) / camera.scale
    soil = blend(colours.ground, colours.ground_deep, 1 - np.exp(-depth / 2.1))
    soil += (rgb(colours.ground_rim) - soil) * np.exp(-depth / 0.05)[:, None]
    ground, top = land(skyline, camera.size[1], soil)
    light = _relief(camera, knots, heights, top, random)
    ground.blit(light, (0, 0), special_flags=pygame.BLEND_RGB_MULT)

    _bounds(surface, flight, camera, colours)
    surface.blit(ground, (0, top))
    _pad(surface, camera, pad_height(flight), colours)
    return surface


def _relief(
    camera: Camera, knots: Array, heights: Array, top: int, random: np.random.Generator
) -> Surface:
    """How much light the ground catches, from row `top` down: facets, then craters."""
    width, height = camera.size
    light = Surface((width, height - top), pygame.SRCALPHA)
    light.fill((225, 225, 225))
    seen = abs(camera.column(knots) - width / 2) < width / 2 + 2 * SPACING * camera.scale
    x = np.arange(knots[seen][0], knots[seen][-1] + 0.1, SPACING / 2)
    upper = np.stack([x, np.interp(x, knots, heights) + 0.05, np.zeros_like(x)], axis=1)
    for tier in range(12):
        if camera.row(upper[:, 1].max()) > height:
            break
        lower = upper + random.normal((0, -0.75 - 0.2 * tier, 0), (0.2, 0.13, 0.13), upper.shape)
        lower[:, 0] = x + 0.5 * (tier % 2 == 0) + random.normal(0, 0.16, len(x))
        near, far = (upper, lower) if tier % 2 == 0 else (lower, upper)
        first = np.stack([near[:-1], near[1:], far[:-1]], axis=1)
        second = np.stack([far[:-1], far[1:], near[1:]], axis=1)
        _facets(light, camera, np.concatenate([first, second]), top)
        upper = lower
    for at_x in x[::2] + random.uniform(-0.5, 0.5, len(x[::2])):
        column, drop = camera.column(at_x), random.uniform(0.7, 3.2)
        radius = round(camera.scale * (0.12 + 0.1 * int(drop * random.uniform(0.3, 1.6))))
        row = camera.row(np.interp(at_x, knots, heights) - drop) - top
        place(light, _crater(max(radius, 2)), (column, row))
    return light


def _facets(light: Surface, camera: Camera, triangles: Array, top: int) -> None:
    """Shade (n, 3, 3) triangles of x, y and height off the hillside, lit from the left."""
    solid = triangles.copy()
    solid[..., 2] += 0.5 * (triangles[..., 1] - triangles[..., 1].mean(axis=1, keepdims=True))
    normals = np.cross(solid[:, 1] - solid[:, 0], solid[:, 2] - solid[:, 0])
    normals *= np.sign(normals[:, 2:]) / np.linalg.norm(normals, axis=1, keepdims=True)
    shades = np.clip(226 - 95 * normals[:, 0] + 110 * (normals[:, 1] + 0.45), 165, 255)
    corners = np.stack([camera.column(triangles[..., 0]), camera.row(triangles[..., 1]) - top], -1)
    for points, shade in zip(corners.tolist(), shades.astype(int).tolist(), strict=True):
        pygame.draw.polygon(light, (shade,) * 3, points)
        pygame.draw.aalines(light, (shade,) * 3, True, points)


@lru_cache(maxsize=16)
def _crater(radius: int) -> Surface:
    x, y = offsets(3 * radius, 2 * radius)
    x, y = x / radius, y / radius / 0.38
    distance = np.hypot(x, y)
    bowl = np.clip((1 - distance) * radius * 0.5 + 0.5, 0, 1)
    shadow = np.clip((np.hypot(x - 0.25, y - 0.55) - 0.55) * 2.5, 0, 1)
    shade = 255 - bowl * (50 + 65 * shadow)
    return from_channels(shade[..., None], np.clip((1.4 - distance) * 3, 0, 0.9))


def _bounds(surface: Surface, flight: Flight, camera: Camera, colours: Colours) -> None:
    """Dotted lines where the world ends."""
    for x, base in ((0, flight.terrain[0]), (WIDTH, flight.terrain[-1])):
        for rise in np.arange(0.2, 8, 0.3).tolist():
            dot = disc(max(camera.scale / 36, 0.8), colours.muted, round(0.6 * (1 - rise / 8), 1))
            place(surface, dot, camera.point(x, base + rise))


def _pad(surface: Surface, camera: Camera, level: float, colours: Colours) -> None:
    """A deck that is flush with the ground, and a flag at each end."""
    fine = 3
    left, top = (int(value) for value in camera.point(PAD_LEFT - 0.3, level + 1.6))
    size = round((PAD_RIGHT - PAD_LEFT + 1.3) * camera.scale) + 1, round(2.2 * camera.scale) + 1
    art = blank((size[0] * fine, size[1] * fine), "#39415a")

    def shape(colour: str, *corners: tuple[float, float]) -> None:
        points = (camera.point(x, level + y) for x, y in corners)
        pygame.draw.polygon(art, colour, [((x - left) * fine, (y - top) * fine) for x, y in points])

    def band(colour: str, upper: float, lower: float) -> None:
        start, end = PAD_LEFT - 0.15, PAD_RIGHT + 0.15
        slant = (start - upper / 2, upper), (end + upper / 2, upper)
        shape(colour, *slant, (end + lower / 2, lower), (start - lower / 2, lower))

    band("#151a29", 0, -DECK - 0.07)
    band("#2b3349", 0, -DECK)
    band("#dfe6f5", 0.01, -0.045)
    pole = "#d5dcec" if colours.dark else "#4a5470"
    for x in (PAD_LEFT, PAD_RIGHT):
        shape(pole, (x - 0.022, 0), (x - 0.022, 1.45), (x + 0.022, 1.45), (x + 0.022, 0))
        shape("#ffb938", (x + 0.03, 1.43), (x + 0.72, 1.2), (x + 0.03, 0.98))
        shape("#ee8f1f", (x + 0.03, 1.2), (x + 0.72, 1.2), (x + 0.03, 0.98))
    surface.blit(pygame.transform.smoothscale(art, size), (left, top))


def pad_lights(
    canvas: Surface, camera: Camera, flight: Flight, time: float, colours: Colours
) -> list[Rect]:
    """They chase toward the middle, until the ending gives them its colour."""
    over = flight.outcome != Outcome.FLYING and time >= flight.steps
    colour = mixed(colours.outcome(flight.outcome) if over else colours.accent, "#ffffff", 0.15)
    bulb = disc(max(round(camera.scale * 0.05, 1), 1.0), mixed(colour, "#ffffff", 0.55))
    row, touched = camera.row(pad_height(flight) - DECK * 0.6), []
    for index, x in enumerate(LIGHTS):
        pulse = 1.0 if over else 1 - (time / 55 + abs(index - 3) * 0.16) % 1
        at = camera.column(x), row
        touched.append(glow(canvas, at, camera.scale * 0.45, colour, 0.25 + 0.75 * pulse**2))
        touched.append(place(canvas, bulb, at))
    return [touched[0].unionall(touched)]
