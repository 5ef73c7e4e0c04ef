"""A result in words: what was judged, the figure, and a line or two about it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QVBoxLayout, QWidget


class _Line(QLabel):
    """Shown as typed, and cut short in the middle rather than widening the window."""

    def __init__(self, role: str) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class Summary(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.subject, self.figure = _Line("heading"), _Line("figure")
        self.detail = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.detail.setProperty("role", "caption")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for label in self.subject, self.figure, self.detail:
            column.addWidget(label)

    def tell(self, subject: str, figure: str, *details: str) -> None:
        self.subject.setText(subject)
        self.figure.setText(figure)
        self.detail.setText("\n".join(filter(None, details)))
