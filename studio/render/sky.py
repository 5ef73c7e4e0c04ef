"""The sky, which is the same for every seed: a gradient, stars, the Earth and far mountains."""

from functools import lru_cache

import numpy as np
import pygame
from pygame import Surface

from studio.render.camera import Camera
from studio.render.colours import Colours, mixed, rgb
from studio.render.sprites import blend, disc, from_bytes, from_channels, glow, offsets, place
from studio.task import WIDTH, Array

HORIZON = 3.0  # metres
STARS_A_SQUARE_METRE = 0.8


def waves(seed: int, *axes: Array, octaves: int = 4) -> Array:
    """Smooth noise of about -1 to 1, with features about one unit across."""
    random, total = np.random.default_rng(seed), np.float32(0)
    for octave in np.repeat(np.arange(octaves), 3).tolist():
        pitches = (random.normal(0, 1.5, len(axes)) * 2**octave).tolist()
        phase = sum(pitch * axis for pitch, axis in zip(pitches, axes, strict=True))
        total = total + np.sin(phase + random.uniform(0, 2 * np.pi)) * 0.4 * 0.58**octave
    return np.asarray(total)


def land(skyline: Array, height: int, colours: Array) -> tuple[Surface, int]:
    """Everything under a row for each column, antialiased, and the row where it begins.

    `colours` is (height, 3): one for each pixel of depth.
    """
    fine = 4  # shades to the pixel
    top = int(np.clip(skyline.min() - 1, 0, height - 1))
    shades = np.repeat(colours, fine, axis=0)[None]
    column = from_channels(shades, np.arange(shades.shape[1])[None] / fine)
    packed = np.frombuffer(column.get_buffer().raw, np.uint32)
    depth = np.arange(top + 1, height + 1)[:, None] * fine - (skyline * fine).astype(np.intp)
    return from_bytes(packed.take(depth, mode="clip")), top


def across(camera: Camera) -> Array:
    """The world's x under each column."""
    return offsets(camera.size[0], 1)[0][0] / camera.scale + WIDTH / 2


@lru_cache(maxsize=2)
def sky(camera: Camera, colours: Colours) -> Surface:
    height = camera.size[1]
    lowness = np.arange(height)[:, None] / max(camera.row(HORIZON), 1)
    gradient = blend(colours.sky_top, colours.sky_horizon, lowness**1.9)
    surface = pygame.transform.scale(from_channels(gradient, np.ones((height, 1))), camera.size)
    _stars(surface, camera, colours)
    if camera.size[0] > camera.size[1]:
        _earth(surface, camera, colours)
    _mountains(surface, camera, colours)
    return surface


def _stars(surface: Surface, camera: Camera, colours: Colours) -> None:
    width, horizon = camera.size[0], camera.row(HORIZON)
    count = min(int(STARS_A_SQUARE_METRE * width * horizon / max(camera.scale, 32) ** 2), 1500)
    tints = colours.star, mixed(colours.star, "#8fb4ff", 0.5), mixed(colours.star, "#ffd2a0", 0.5)
    grain = max(camera.scale / 34, 0.7)
    for index, (x, y, luck) in enumerate(np.random.default_rng(3).random((count, 3)).tolist()):
        if y < 0.2 and abs(x - 0.5) > 0.25:  # They would pass for punctuation in the readouts.
            continue
        at, tint = (x * width, y * horizon), tints[index % 3 if colours.dark else 0]
        radius = round(grain * (0.55 + 0.85 * luck**7), 1)
        place(surface, disc(radius, tint, round((0.25 + 0.75 * luck**2) * (1 - y**2), 1)), at)
        if luck > 0.97:
            glow(surface, at, 7 * grain, tint, 0.3 * (1 - y))


def _earth(surface: Surface, camera: Camera, colours: Colours) -> None:
    radius = max(round(0.95 * camera.scale), 2)
    at = camera.size[0] * 0.83, camera.row(9.3)
    x, y = (axis / radius for axis in offsets(2 * radius + 3, 2 * radius + 3))
    distance = np.hypot(x, y)
    z = np.sqrt(np.clip(1 - distance**2, 0, 1))
    face = blend("#2468c8", "#5c9a6a", waves(11, x * 1.5, y * 1.5, z * 1.5) * -9 - 0.5)
    cloud = np.clip(waves(5, x * 1.6 + y, y * 2.6, z * 2) * 1.2 + 0.05, 0, 0.9)[..., None]
    face += (255 - face) * cloud
    face += (np.array(rgb("#9fd0ff")) - face) * ((1 - z) ** 2)[..., None]
    daylight = np.clip((-0.78 * x - 0.42 * y + 0.46 * z) * 1.5 + 0.12, 0, 1)
    cover = np.clip((1 - distance) * radius + 0.5, 0, 1)
    if colours.dark:
        glow(surface, (at[0] - radius * 0.2, at[1] - radius * 0.1), radius * 2.6, "#4f8dff", 0.5)
        night = np.array(rgb("#090f24"))
        place(surface, from_channels(night + (face - night) * daylight[..., None], cover), at)
    else:
        place(surface, from_channels(face, cover * (0.06 + 0.6 * daylight)), at)


def _mountains(surface: Surface, camera: Camera, colours: Colours) -> None:
    x, height = across(camera), camera.size[1]
    depth = np.arange(height) / camera.scale
    for seed, base, haze in ((8, 6.3, 0.5), (21, 5.2, 0.0)):
        peaks = base - 2.1 * abs(waves(seed, x / 4.5, octaves=2)) + 0.12 * waves(seed + 1, x)
        crest = mixed(colours.far_ridge, colours.sky_horizon, haze)
        foot = mixed(colours.far_ridge, colours.sky_horizon, 0.6 + 0.4 * haze)
        ridge, top = land(camera.row(peaks), height, blend(crest, foot, depth / 2.5))
        surface.blit(ridge, (0, top))
