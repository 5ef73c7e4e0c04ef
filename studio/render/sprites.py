"""Small antialiased shapes, computed once and then only copied."""

from functools import lru_cache

import numpy as np
import pygame
from numpy.typing import ArrayLike
from pygame import Rect, Surface

from studio.render.colours import rgb
from studio.task import Array

type Point = tuple[float, float]


def blank(size: tuple[int, int], colour: str, opacity: float = 0.0) -> Surface:
    """Even when it is transparent, smoothing bleeds its `colour` into the edges drawn on it."""
    surface = Surface(size, pygame.SRCALPHA)
    surface.fill((*rgb(colour), round(255 * opacity)))
    return surface


def from_bytes(pixels: Array) -> Surface:
    """From rows and columns of blue, green, red and opacity."""
    return pygame.image.frombuffer(pixels.data, (pixels.shape[1], len(pixels)), "BGRA")


def from_channels(colour: ArrayLike, opacity: Array) -> Surface:
    """From (rows, columns) opacities of 0 to 1, and a colour of 0 to 255 for all or for each."""
    pixels = np.empty((*opacity.shape, 4), np.uint8)
    pixels[..., 2::-1] = np.clip(colour, 0, 255)
    pixels[..., 3] = np.clip(opacity, 0, 1) * 255
    return from_bytes(pixels)


def offsets(width: int, height: int) -> tuple[Array, Array]:
    """Each pixel's x and y from the middle, ready to broadcast."""
    x = np.arange(width, dtype=np.float32) - (width - 1) / 2
    y = np.arange(height, dtype=np.float32) - (height - 1) / 2
    return x[None], y[:, None]


def blend(first: str, second: str, share: Array) -> Array:
    """`mixed` for an array of shares, as channels."""
    start, end = np.array(rgb(first)), np.array(rgb(second))
    return start + (end - start) * np.clip(share, 0, 1)[..., None]


@lru_cache(maxsize=32)
def _glow(radius: int, colour: str) -> Surface:
    distance = np.hypot(*offsets(2 * radius + 1, 2 * radius + 1)) / radius
    return from_channels(rgb(colour), np.clip(1 - distance, 0, 1) ** 2.2)


def glow(canvas: Surface, at: Point, radius: float, colour: str, opacity: float) -> Rect:
    """A soft light. Keep to a few radii, since each is cached."""
    return place_faded(canvas, _glow(max(round(radius), 1), colour), at, opacity)


@lru_cache(maxsize=192)
def disc(radius: float, colour: str, opacity: float = 1.0, blur: float = 1.0) -> Surface:
    """Its edge fades over `blur` pixels."""
    side = 2 * int(radius + blur / 2) + 3
    cover = np.clip((radius - np.hypot(*offsets(side, side))) / blur + 0.5, 0, 1)
    return from_channels(rgb(colour), opacity * cover * cover * (3 - 2 * cover))


@lru_cache(maxsize=32)
def plate(size: tuple[int, int], radius: float, colour: str, opacity: float) -> Surface:
    """A rounded rectangle."""
    x, y = offsets(*size)
    beyond_x, beyond_y = abs(x) - size[0] / 2 + radius, abs(y) - size[1] / 2 + radius
    outside = np.hypot(np.maximum(beyond_x, 0), np.maximum(beyond_y, 0)) - radius
    return from_channels(rgb(colour), opacity * np.clip(0.5 - outside, 0, 1))


def place(canvas: Surface, sprite: Surface, centre: Point) -> Rect:
    width, height = sprite.get_size()
    return canvas.blit(sprite, (round(centre[0] - width / 2), round(centre[1] - height / 2)))


def place_faded(canvas: Surface, sprite: Surface, centre: Point, opacity: float) -> Rect:
    sprite.set_alpha(round(255 * min(max(opacity, 0), 1)))
    touched = place(canvas, sprite, centre)
    sprite.set_alpha(255)
    return touched
