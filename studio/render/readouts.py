"""The words and numbers over a panel: caption, score, instruments and how the flight ended."""

from collections import Counter

import numpy as np
from pygame import Rect, Surface

from studio.ending import Ending, ending_of
from studio.render.camera import Camera
from studio.render.colours import Colours, mixed, rgb
from studio.render.ghosts import fitness_colour
from studio.render.lettering import lettering
from studio.render.panel import Panel, between, outcome_at, score_at, signed, step_at
from studio.render.sprites import from_bytes, from_channels, place, place_faded, plate
from studio.task import MAIN_FUEL, SIDE_FUEL, STEPS_PER_SECOND, Flight, Outcome
from studio.telemetry import Telemetry

FADE_IN_STEPS = 10  # steps that the verdict takes to appear
STRIP = 444  # the width of all the instruments, in units

type Instruments = list[tuple[str, str]]


def instruments(flight: Flight, time: float) -> Instruments:
    """Labels and values, the most telling first."""
    step = step_at(flight, time)
    now = Telemetry.of(flight, slice(step, step + 1))
    # The last step's fuel is free: its reward is the 100 won or lost.
    main, side = abs(flight.power[: min(step + 1, flight.steps)]).sum(axis=0).tolist()
    return [
        ("HEIGHT", f"{now.height[0]:.1f} m"),
        ("CLIMB", f"{signed(now.climb[0])} m/s"),
        ("DRIFT", f"{signed(now.drift[0])} m/s"),
        ("TILT", f"{signed(now.tilt[0], 0)}°"),
        ("FUEL", f"{MAIN_FUEL * main + SIDE_FUEL * side:.1f} pts"),
        ("TIME", f"{step / STEPS_PER_SECOND:.1f} s"),
    ]


def outcome_counts(panel: Panel, time: float) -> Instruments:
    counts = Counter(outcome_at(flight, time) for flight in panel.flights)
    return [(outcome.label.upper(), str(counts[outcome])) for outcome in Outcome]


class Readouts:
    """Lengths are in units: logical pixels, which grow with the panel for a projector's sake."""

    def __init__(self, panel: Panel, camera: Camera, colours: Colours, density: float) -> None:
        self._camera, self._colours = camera, colours
        self._endings: dict[Flight, Ending] = {}
        self._width, self._height = camera.size
        self._unit = max(min(self._width / 760, self._height / 420), density * 0.92)
        self._narrow = self._width < 300 * self._unit
        self._small = self._narrow or self._height < 240 * self._unit
        self._margin = self._px(9 if self._small else 14)
        self._faint = mixed(colours.muted, colours.text, 0.2 if colours.dark else 0.55)
        cells = 5 if panel.fitness else 6
        self._pitch = self._px(STRIP / cells)
        self._cells = min(cells, (self._width - 2 * self._margin) // self._pitch)
        if self._height < 240 * self._unit:
            self._cells = 0
        self._strip = Rect(0, 0, self._cells * self._pitch, self._px(33))
        self._strip.midbottom = self._width // 2, self._height - self._px(5)

    def _px(self, units: float) -> int:
        return round(units * self._unit)

    def _text(
        self, text: str, size: float, colour: str, bold: bool = False, room: int = 0
    ) -> Surface:
        return lettering(text, self._px(size), colour, bold, room)

    def _instruments(self, panel: Panel, time: float) -> list[tuple[int, str, str]]:
        shown = outcome_counts(panel, time) if panel.fitness else instruments(panel.flight, time)
        first = self._strip.left + self._pitch // 2
        return [(first + i * self._pitch, *pair) for i, pair in enumerate(shown[: self._cells])]

    def draw_static(self, layer: Surface, panel: Panel) -> None:
        """Draw all that stays the same throughout the panel."""
        colours, flight, margin = self._colours, panel.flight, self._margin
        beside = (
            0 if self._narrow else self._px(150 if panel.fitness else 70 if self._small else 110)
        )
        room = max(self._width - 2 * margin - beside, 1)
        size = self._px(13 if self._small else 15)
        if panel.typeset:
            title = from_bytes(panel.typeset(panel.caption, size, colours.text, room))
        else:
            title = lettering(panel.caption, size, colours.text, True, room)
        below = layer.blit(title, (margin, margin - self._px(3))).bottom
        for line in filter(None, (f"seed {flight.seed}", flight.task.world_label, panel.note)):
            below = layer.blit(
                self._text(line, 11.5, self._faint, room=room), (margin, below)
            ).bottom
        self._heading = below
        self._corner = (
            (margin, below + self._px(2))
            if self._narrow
            else (self._width - margin, margin - self._px(6))
        )
        if panel.fitness:
            self._legend(layer, min(panel.fitness), max(panel.fitness))
        if self._cells:
            layer.blit(plate(self._strip.size, self._px(9), colours.panel, 0.7), self._strip)
            for middle, label, _ in self._instruments(panel, 0):
                at = middle, self._strip.top + self._px(9.5)
                place(layer, self._text(label, 9, colours.muted, True), at)

    def _in_corner(self, canvas: Surface, sprite: Surface, drop: float) -> Rect:
        x, y = self._corner
        return canvas.blit(
            sprite, (x if self._narrow else x - sprite.get_width(), y + self._px(drop))
        )

    def _legend(self, layer: Surface, low: float, high: float) -> None:
        width, height = self._px(130), self._px(6)
        shades = [rgb(fitness_colour(x / width, self._colours)) for x in range(width)]
        self._in_corner(layer, self._text("by training fitness", 11.5, self._faint), 4)
        bar = self._in_corner(layer, from_channels(shades, np.ones((height, width))), 22)
        worst, best = (
            self._text(signed(value, 0), 11.5, self._colours.text) for value in (low, high)
        )
        layer.blit(worst, (bar.left, bar.bottom + self._px(2)))
        layer.blit(best, (bar.right - best.get_width(), bar.bottom + self._px(2)))

    def draw(self, canvas: Surface, panel: Panel, time: float) -> list[Rect]:
        colours, touched = self._colours, []
        for middle, _, value in self._instruments(panel, time):
            at = middle, self._strip.top + self._px(22)
            touched.append(place(canvas, self._text(value, 12.5, colours.text), at))
        touched += self._above_the_picture(canvas, panel.flight, time)
        if not panel.fitness:
            touched += self._scores(canvas, panel, time)
            touched += self._verdict(canvas, panel, time)
        if panel.prompt:
            room = max(self._width - self._px(44), 1)
            line = self._text(panel.prompt, 13, colours.text, room=room)
            touched.append(self._card(canvas, [line], self._camera.row(11.4), 1))
        return touched

    def _scores(self, canvas: Surface, panel: Panel, time: float) -> list[Rect]:
        colours, outcome = self._colours, outcome_at(panel.flight, time)
        colour = colours.text if outcome == Outcome.FLYING else colours.outcome(outcome)
        score = signed(score_at(panel.flight, time))
        lines = [(self._text(score, 18 if self._small else 26, colour, True), 0)]
        if not self._small:
            lines.append((self._text("points this flight", 11.5, self._faint), 31))
        if panel.flight.lost_power is not None and not panel.rival:
            count = int(panel.flight.lost_power[: step_at(panel.flight, time) + 1].any(1).sum())
            text = self._text(f"{count} misfire{'s' * (count != 1)}", 12.5, colours.crashed, True)
            lines.append((text, 24 if self._small else 50))
        if panel.rival:
            amber = mixed(colours.run(1), colours.text, 0 if colours.dark else 0.4)
            rival = f"{panel.rival} {signed(score_at(panel.ghosts[0], time))}"
            lines.append((self._text(rival, 12.5, amber, True), 24 if self._small else 50))
        return [self._in_corner(canvas, sprite, drop) for sprite, drop in lines]

    def _above_the_picture(self, canvas: Surface, flight: Flight, time: float) -> list[Rect]:
        """Points to a lander that has climbed out of sight."""
        column, row = self._camera.point(*between(flight.poses, time)[0, :2].tolist())
        if row > -0.5 * self._camera.scale:
            return []
        return [place(canvas, self._text("▲", 11, self._colours.accent), (column, self._px(8)))]

    def _verdict(self, canvas: Surface, panel: Panel, time: float) -> list[Rect]:
        flight, colours = panel.flight, self._colours
        if flight.outcome == Outcome.FLYING or time <= flight.steps:
            return []
        ending = self._endings[flight] = self._endings.get(flight) or ending_of(flight)
        detail = f"{signed(flight.score)} points in {flight.steps / STEPS_PER_SECOND:.1f} s"
        large, small = (12, 10.5) if self._small else (18, 12)
        lines = [
            self._text(ending.cause.title, large, colours.outcome(flight.outcome), True),
            self._text(detail, small, colours.text),
        ]
        if flight.outcome != Outcome.LANDED and not self._small:
            room = self._width - self._px(44)
            lines.insert(1, self._text(ending.sentence, small, colours.text, room=room))
        shown = min((time - flight.steps) / FADE_IN_STEPS, 1)
        row = max(self._camera.row(8.6), self._heading + self._px(20))
        return [self._card(canvas, lines, row + self._px(8) * (1 - shown) ** 2, shown)]

    def _card(self, canvas: Surface, lines: list[Surface], row: float, opacity: float) -> Rect:
        """Lines of text, centred on a plate."""
        pad = self._px(9 if self._small else 18), self._px(5 if self._small else 10)
        width = max(line.get_width() for line in lines) + 2 * pad[0]
        height = sum(line.get_height() for line in lines) + 2 * pad[1]
        card, top = plate((width, height), self._px(10), self._colours.panel, 0.82).copy(), pad[1]
        for line in lines:
            top = card.blit(line, ((width - line.get_width()) // 2, top)).bottom
        return place_faded(canvas, card, (self._width / 2, row), opacity)
