"""The widget that shows the renderer's pixels."""

from dataclasses import replace

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QSizePolicy, QWidget

from studio.gui.flight.captions import typeset
from studio.gui.flight.recordings import Recording
from studio.render.colours import Colours
from studio.render.panel import Panel
from studio.render.scene import Scene


class Viewport(QWidget):
    panel_clicked = Signal(int)

    def __init__(self, colours: Colours, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.panels: tuple[Panel, ...] = ()
        self.message = ""
        """Shown while there are no panels."""
        self.note = ""
        self.frames = 0
        """How many times it has been painted."""
        self._colours = colours
        self._time = 0.0
        self._scene: Scene | None = None
        self._image = QImage()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 140)
        self.setAccessibleName("Flight viewport")

    def sizeHint(self) -> QSize:
        return QSize(720, 400)

    def set_colours(self, colours: Colours) -> None:
        self._colours = colours
        self._start_over()

    def set_note(self, note: str) -> None:
        """A quiet line under the caption."""
        if note != self.note:
            self.note = note
            self._start_over()

    def show_message(self, message: str) -> None:
        self.panels, self.message = (), message
        self.setAccessibleDescription(message)
        self._start_over()

    def show_recording(self, recording: Recording) -> None:
        self.panels, self._time = recording.panels, 0.0
        captions = (f"{panel.caption} on seed {panel.flight.seed}" for panel in self.panels)
        self.setAccessibleDescription("; ".join(captions))
        self._start_over()

    def extend_recording(self, recording: Recording) -> None:
        """Take longer records of the flights on show."""
        self.panels = recording.panels
        if self._scene:
            self._scene.panels = self.panels

    def show_time(self, time: float) -> None:
        self._time = time
        if self._scene is None or not self.isVisible():
            self._start_over()
            return
        density, changed = self._image.devicePixelRatio(), QRegion()
        boxes = self._scene.draw(time)
        if len(boxes) > 60:  # A population: merging so many costs more than it saves.
            self.update()
            return
        for x, y, width, height in boxes:
            changed += QRect(
                int(x / density),
                int(y / density),
                int(width / density) + 2,
                int(height / density) + 2,
            )
        self.update(changed)

    def _start_over(self) -> None:
        self._scene, self._image = None, QImage()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        density = self.devicePixelRatioF()
        size = round(self.width() * density), round(self.height() * density)
        if self._scene is None or self._scene.size != size:
            scene = Scene(
                [replace(panel, note=self.note, typeset=typeset) for panel in self.panels],
                size,
                self._colours,
                density,
            )
            scene.draw(self._time)
            # The image only borrows the scene's memory, so they are replaced together.
            self._image, self._scene = (
                QImage(scene.pixels, *size, QImage.Format.Format_RGB32),
                scene,
            )
            self._image.setDevicePixelRatio(density)
        self.frames += 1
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._image)
            if not self.panels:
                painter.setPen(QColor(self._colours.text))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                room = QRectF(24, 0, self.width() - 48, self.height() * 0.8)
                painter.drawText(room, flags, self.message)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = (event.position() * self.devicePixelRatioF()).toPoint()
        for index, box in enumerate(self._scene.boxes if self._scene and self.panels else ()):
            if QRect(*box).contains(point):
                self.panel_clicked.emit(index)
