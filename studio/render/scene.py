"""(panels, time, size, colours) -> pixels, with no window of any kind."""

import threading
from collections.abc import Sequence

import pygame
from pygame import Rect, Surface

from studio.render import effects
from studio.render.camera import Box, Camera, Size, frame
from studio.render.colours import Colours
from studio.render.ghosts import STROKE_STEPS, Ghosts
from studio.render.ground import backdrop, pad_lights
from studio.render.lander import draw_lander
from studio.render.panel import Panel
from studio.render.readouts import Readouts
from studio.render.sky import sky

_drawing = threading.Lock()
"""Scenes on different threads share fonts and cached sprites."""


class _PanelPainter:
    """Each frame, it erases only what the frame before drew."""

    def __init__(
        self, canvas: Surface, panel: Panel, camera: Camera, colours: Colours, density: float
    ) -> None:
        self._canvas, self._camera, self._colours = canvas, camera, colours
        self._readouts = Readouts(panel, camera, colours, density)
        self._ghosts = Ghosts(panel, camera, colours) if panel.ghosts else None
        self._still = Surface(camera.size, depth=32)  # opaque, so it is copied and not blended
        self._still.blit(backdrop(panel.flight, camera, colours), (0, 0))
        self._readouts.draw_static(self._still, panel)
        self._layer = self._still.copy() if panel.ghosts else self._still
        self._strokes = 0
        self._stale = [canvas.get_rect()]

    def draw(self, panel: Panel, time: float) -> list[Rect]:
        canvas, camera, colours, flight = self._canvas, self._camera, self._colours, panel.flight
        stale = self._stale + self._update_trails(time)
        canvas.blits([(self._layer, rect, rect) for rect in stale], doreturn=False)
        self._stale = [
            *pad_lights(canvas, camera, flight, time, colours),
            *(self._ghosts.draw(canvas, time) if self._ghosts else ()),
            *effects.trail(canvas, camera, flight, time, colours.accent),
            *effects.dust(canvas, camera, flight, time, colours),
            *draw_lander(canvas, camera, flight, time),
            *effects.misfires(canvas, camera, flight, time, colours),
            *effects.wreck(canvas, camera, flight, time, colours),
            *self._readouts.draw(canvas, panel, time),
        ]
        return [rect.move(canvas.get_offset()) for rect in stale + self._stale if rect]

    def _update_trails(self, time: float) -> list[Rect]:
        if not self._ghosts:
            return []
        drawn, self._strokes = self._strokes, int(time) // STROKE_STEPS
        if self._strokes < drawn:
            self._layer = self._still.copy()
            self._ghosts.trails(self._layer, 0, self._strokes)
            return [self._layer.get_rect()]
        strokes = self._ghosts.trails(self._layer, drawn, self._strokes)
        return [strokes[0].unionall(strokes).clip(self._layer.get_rect())] if strokes else []


class Scene:
    """Panels side by side, or with none, an empty sky. `density` is pixels to the logical pixel."""

    def __init__(
        self, panels: Sequence[Panel], size: Size, colours: Colours, density: float = 1.0
    ) -> None:
        self.size = size
        self.pixels = bytearray(4 * size[0] * size[1])
        """Rows of blue, green, red and opacity, which `draw` changes in place."""
        self.panels = tuple(panels)
        """A flight that is still being flown may be replaced by a longer record of itself."""
        canvas = pygame.image.frombuffer(self.pixels, size, "BGRA")
        canvas.fill(colours.window)
        self.boxes, camera = frame(panels, size, gap=round(2 * density))
        with _drawing:
            if not panels:
                canvas.blit(sky(camera, colours), (0, 0))
            self._painters = [
                _PanelPainter(canvas.subsurface(box), panel, camera, colours, density)
                for box, panel in zip(self.boxes, panels, strict=False)
            ]

    def draw(self, time: float) -> list[Box]:
        """Show the moment `time` steps in. Returns boxes that cover every changed pixel."""
        pairs = zip(self._painters, self.panels, strict=True)
        with _drawing:
            return [
                (r.x, r.y, r.w, r.h) for painter, panel in pairs for r in painter.draw(panel, time)
            ]
