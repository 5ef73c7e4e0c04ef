"""Text as sprites, in the bundled font, whose digits all have one width."""

from functools import lru_cache

import pygame
from pygame import Surface
from pygame.font import Font

from studio.files import resource

LONGEST = 200  # characters: more than any panel can show


@lru_cache(maxsize=32)
def _font(size: int, bold: bool) -> Font:
    pygame.font.init()
    return Font(resource("fonts", "Inter-SemiBold.otf" if bold else "Inter-Regular.otf"), size)


@lru_cache(maxsize=256)
def lettering(text: str, size: int, colour: str, bold: bool = False, room: int = 0) -> Surface:
    """One line, `size` pixels to the em. Given `room`, it is cut short to that many pixels."""
    font = _font(max(size, 4), bold)
    text = "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST]) or " "
    if room and font.size(text)[0] > room:
        while text and font.size(text + "…")[0] > room:
            text = text[:-1]
        text = text.rstrip() + "…"
    return font.render(text, True, colour)
