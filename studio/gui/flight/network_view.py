"""A live diagram of the pilot in the viewport: inputs, hidden activations and outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from studio.gui.flight.activations import INPUT_RANGES, Activations, activations_of
from studio.gui.flight.player import FlightPlayer
from studio.gui.flight.recordings import Moment
from studio.render.colours import Colours, mixed, rgb
from studio.render.panel import signed
from studio.task import OBSERVATIONS, Array

EMPTY = "When a pilot flies, this shows what it senses, how its network responds, and what it does."
HELP = (
    "Left: the eight things that the pilot senses. Middle: its hidden units, blue when positive "
    "and orange when negative, with the strongest signals as lines. Right: its throttles, or its "
    "value for each action (a Q-learner's Q-values). The lit ones are acted on."
)
_LINE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
LEFT, RIGHT, CENTRE = (
    _LINE | Qt.AlignmentFlag.AlignLeft,
    _LINE | Qt.AlignmentFlag.AlignRight,
    _LINE | Qt.AlignmentFlag.AlignHCenter,
)
SMALLEST_DOT = 7  # pixels between units drawn as dots; a denser layer becomes a grid of cells


class NetworkView(QWidget):
    """It computes only when it is painted, so it costs nothing while hidden."""

    def __init__(
        self, player: FlightPlayer, colours: Colours, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.activations: Activations | None = None
        """What was last painted."""
        self._colours = colours
        self._moment = player.moment
        self.setMinimumSize(230, 150)
        self.setAccessibleName("The pilot's policy")
        self.setAccessibleDescription(HELP)
        self.setToolTip(f"<p>{HELP}</p>")
        player.moment_changed.connect(self._follow)

    def sizeHint(self) -> QSize:
        return QSize(280, 220)

    def set_colours(self, colours: Colours) -> None:
        self._colours = colours
        self.update()

    def _follow(self, moment: Moment | None) -> None:
        if moment != self._moment:
            self._moment = moment
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        moment, room = self._moment, QRectF(self.rect()).adjusted(8, 2, -8, -4)
        self.activations = (
            activations_of(moment.pilot.policy, moment.observation, moment.power)
            if moment
            else None
        )
        with QPainter(self) as painter:
            if not (moment and self.activations):
                painter.setPen(QColor(self._colours.muted))
                painter.drawText(
                    room, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, EMPTY
                )
                return
            font = QFont(self.font())
            font.setPixelSize(int(np.clip(min(room.width() / 26, room.height() / 16), 10, 18)))
            painter.setFont(font)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            _Diagram(painter, self._colours, font.pixelSize()).draw(room, moment, self.activations)


@dataclass(frozen=True)
class _Column:
    """Where a layer's units are, and how to paint them over the links."""

    position: Callable[[int], QPointF]
    paint: Callable[[], None]


def _row(room: QRectF, index: int, count: int) -> QRectF:
    height = room.height() / count
    return QRectF(room.left(), room.top() + index * height, room.width(), height)


@dataclass(frozen=True)
class _Diagram:
    painter: QPainter
    colours: Colours
    em: int

    def draw(self, room: QRectF, moment: Moment, activations: Activations) -> None:
        em, pilot = self.em, moment.pilot
        title = QRectF(room.left(), room.top(), room.width(), 1.5 * em)
        self._text(title, " · ".join(filter(None, (pilot.name, pilot.policy.summary))), LEFT)
        body = room.adjusted(0, 1.7 * em, 0, -1.3 * em)
        senses = body.adjusted(0, 0, 7.6 * em - body.width(), 0)
        acts = body.adjusted(body.width() - 7.2 * em, 0, 0, 0)
        middle = body.adjusted(senses.width() + 0.5 * em, 0, -acts.width() - 0.5 * em, 0)

        columns = [self._inputs(senses, activations)]
        width = middle.width() / max(len(activations.layers), 1)
        for index, values in enumerate(activations.layers):
            slot = QRectF(middle.left() + index * width, middle.top(), width, middle.height())
            # Staggered, so that a link that skips a layer does not seem to pass through its node.
            shift = 0 if activations.wires is None else (-1) ** index * 0.08 * slot.height()
            columns.append(self._hidden(slot.adjusted(0, max(shift, 0), 0, min(shift, 0)), values))
            gap = "…" if activations.omitted and values is activations.layers[-1] else ""
            self._foot(slot.adjusted(-em, 0, em, 0), f"{gap}{len(values):,}", CENTRE)
        columns.append(self._outputs(acts, activations))
        for links, before, after in zip(activations.links, columns, columns[1:], strict=False):
            for source, target, signal in links:
                self._link(before.position(source), after.position(target), signal)
        for (layer, source), (later, target), signal in activations.wires or ():
            self._wire(columns[layer].position(source), columns[later].position(target), signal)
        for column in columns:
            column.paint()
        scripted = not (activations.links or activations.bins or activations.wires is not None)
        if activations.bins:
            self._bins(middle, activations)
        elif scripted:
            self.painter.setPen(QColor(self.colours.muted))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            self.painter.drawText(middle, flags, "Fixed rules, with no network")
        self._foot(senses, "senses", LEFT)
        kind = "throttles" if pilot.policy.continuous else "action" if scripted else "action values"
        self._foot(acts, kind, RIGHT)

    def _text(self, room: QRectF, text: str, side: int, colour: str = "") -> None:
        fitted = self.painter.fontMetrics().elidedText(
            text, Qt.TextElideMode.ElideRight, ceil(room.width())
        )
        self.painter.setPen(QColor(colour or self.colours.muted))
        self.painter.drawText(room, side, fitted)

    def _foot(self, above: QRectF, text: str, side: int) -> None:
        self._text(QRectF(above.left(), above.bottom(), above.width(), 1.5 * self.em), text, side)

    def _hue(self, value: float) -> str:
        return self.colours.accent if value > 0 else self.colours.run(1)

    def _dot(self, at: QPointF, radius: float, value: float) -> None:
        self.painter.setPen(QColor(self.colours.disabled))
        self.painter.setBrush(
            QColor(mixed(self.colours.grid, self._hue(value), min(abs(value), 1)))
        )
        self.painter.drawEllipse(at, radius, radius)

    def _link(self, start: QPointF, end: QPointF, signal: float) -> None:
        if abs(signal) > 0.08:
            colour = QColor(self._hue(signal))
            colour.setAlphaF(0.75 * abs(signal))
            self.painter.setPen(QPen(colour, 1))
            self.painter.drawLine(start, end)

    def _wire(self, start: QPointF, end: QPointF, signal: float) -> None:
        """A quiet one stays in sight, since the wiring is what evolved."""
        colour = QColor(mixed(self.colours.disabled, self._hue(signal), min(4 * abs(signal), 1)))
        colour.setAlphaF(0.4 + 0.5 * abs(signal))
        bend, path = QPointF((end.x() - start.x()) / 2, 0), QPainterPath(start)
        path.cubicTo(start + bend, end - bend, end)
        self.painter.strokePath(path, QPen(colour, 1 + abs(signal)))

    def _inputs(self, room: QRectF, activations: Activations) -> _Column:
        radius = min(0.42 * self.em, room.height() / 20)

        def position(unit: int) -> QPointF:
            return QPointF(room.right() - radius, _row(room, unit, len(OBSERVATIONS)).center().y())

        def paint() -> None:
            for unit, (name, value) in enumerate(
                zip(OBSERVATIONS, activations.inputs.tolist(), strict=True)
            ):
                line = _row(room, unit, len(OBSERVATIONS)).adjusted(0, 0, -1.3 * self.em, 0)
                self._text(line, name, LEFT)
                self._text(line, signed(value, 0 if "leg" in name else 2), RIGHT, self.colours.text)
                self._dot(position(unit), radius, value / INPUT_RANGES[unit])

        return _Column(position, paint)

    def _hidden(self, room: QRectF, values: Array) -> _Column:
        count = len(values)
        if room.height() / count < SMALLEST_DOT:
            return self._grid(room.adjusted(0.3 * self.em, 0, -0.3 * self.em, 0), values)

        def position(unit: int) -> QPointF:
            return _row(room, unit, count).center()

        def paint() -> None:
            radius = min(0.42 * self.em, 0.4 * room.height() / count)
            for unit, value in enumerate(values.tolist()):
                self._dot(position(unit), radius, value)

        return _Column(position, paint)

    def _grid(self, room: QRectF, values: Array) -> _Column:
        """Square cells that fill the room as far as they can."""
        width = min(room.width(), 0.4 * room.height())
        fits = max(round(sqrt(len(values) * width / room.height())), 1)
        across = next((n for n in (fits, fits - 1, fits + 1) if n and len(values) % n == 0), fits)
        down = ceil(len(values) / across)
        cell = min(room.width() / across, room.height() / down, self.em)
        block = QRectF(0, 0, across * cell, down * cell)
        block.moveCenter(room.center())

        def position(unit: int) -> QPointF:
            return block.topLeft() + QPointF(unit % across + 0.5, unit // across + 0.5) * cell

        def paint() -> None:
            rest = np.array(rgb(self.colours.grid))
            hues = np.where(values[:, None] > 0, rgb(self._hue(1)), rgb(self._hue(-1)))
            # Where most units are active at once, as RBF features are, full colour would dazzle.
            strength = abs(values) if abs(values).mean() < 0.4 else 0.7 * values**2
            pixels = np.zeros((down * across, 4), np.uint8)
            pixels[: len(values), :3] = rest + (hues - rest) * strength[:, None]
            pixels[: len(values), 3] = 255
            self.painter.drawImage(
                block, QImage(pixels.data, across, down, QImage.Format.Format_RGBA8888)
            )

        return _Column(position, paint)

    def _bins(self, room: QRectF, activations: Activations) -> None:
        for index, (chosen, count) in enumerate(activations.bins):
            line = _row(room, index, len(activations.bins))
            pitch, height = line.width() / count, min(0.7 * self.em, line.height() - 2)
            for cell in range(count):
                box = QRectF(
                    line.left() + cell * pitch, line.center().y() - height / 2, 0.85 * pitch, height
                )
                self.painter.fillRect(
                    box, QColor(self.colours.accent if cell == chosen else self.colours.border)
                )
        self._foot(room, "table cell", CENTRE)

    def _outputs(self, room: QRectF, activations: Activations) -> _Column:
        em, values = self.em, activations.outputs.astype(float)
        count, radius = len(values), 0.42 * em
        # Throttles swing about the middle. Action values matter only against each other.
        start = 0.5 if count == 2 else 0.0
        ends = (values + 1) / 2 if count == 2 else (values - values.min()) / (np.ptp(values) or 1)

        def position(unit: int) -> QPointF:
            return QPointF(room.left() + radius, _row(room, unit, count).center().y())

        def paint() -> None:
            for unit, (name, lit) in enumerate(
                zip(activations.output_names, activations.firing, strict=True)
            ):
                at, value = position(unit), values[unit]
                line = QRectF(
                    room.left() + 1.2 * em, at.y() - 1.25 * em, room.width() - 1.2 * em, 1.25 * em
                )
                ink = self.colours.text if lit else self.colours.muted
                self._dot(at, radius, float(lit))
                self._text(line.adjusted(0, 0, em, 0), name, LEFT, ink)
                line.translate(0, 1.2 * em)
                number = (
                    signed(value, 2 if abs(value) < 10 else 1)
                    if abs(value) < 1e3
                    else f"{value:.0e}"
                )
                self._text(line, number, RIGHT, ink)
                track = QRectF(line.left(), line.center().y() - 0.2 * em, 2.5 * em, 0.4 * em)
                self.painter.fillRect(track, QColor(self.colours.border))
                bar = track.adjusted(start * track.width(), 0, (ends[unit] - 1) * track.width(), 0)
                self.painter.fillRect(
                    bar.normalized(), QColor(self.colours.accent if lit else self.colours.muted)
                )

        return _Column(position, paint)
