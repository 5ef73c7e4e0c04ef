"""Small widgets that show users' text as it was typed."""

import html
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QStyle,
    QStyleOptionComboBox,
    QToolButton,
    QWidget,
)

from studio.gui.icons import EITHER_THEME, icon


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


def set_role(widget: QWidget, role: str) -> None:
    """Roles choose rules in the style sheet."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def tip(*paragraphs: str) -> str:
    """A tooltip that wraps, and reads no markup in its text."""
    return "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs if text)


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def button_for(action: QAction, *, text: bool = True) -> QToolButton:
    button, styles = QToolButton(), Qt.ToolButtonStyle
    button.setAccessibleName(action.iconText())
    button.setDefaultAction(action)
    button.setToolButtonStyle(
        styles.ToolButtonTextBesideIcon if text else styles.ToolButtonIconOnly
    )
    button.setIconSize(QSize(16, 16))
    return button


def link(text: str) -> QPushButton:
    button = QPushButton(text)
    button.setProperty("role", "link")
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    return button


class ShortLabel(QLabel):
    """One line that is cut short, rather than pushing its neighbours aside."""

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setMinimumWidth(1)

    def paintEvent(self, event: Any) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), int(self.alignment()), text)


class Choice(QComboBox):
    """Lets the wheel scroll the page, so that passing over it changes nothing."""

    def __init__(self, name: str, characters: int = 6) -> None:
        super().__init__(minimumContentsLength=characters)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(16)

    def choose(self, data: object) -> None:
        self.setCurrentIndex(max(self.findData(data), 0))

    def paintEvent(self, event: QPaintEvent) -> None:
        """A choice that does not fit ends in an ellipsis, where Qt would cut through a letter."""
        self.initStyleOption(option := QStyleOptionComboBox())
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = (style := self.style()).subControlRect(box, option, field, self).width()
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, room
        )
        with QPainter(self) as painter:
            style.drawComplexControl(box, option, painter, self)
            style.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)

    def popup_width(self) -> int:
        return min(self.view().sizeHintForColumn(0) + 32, 480)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.popup_width())
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def text_box(name: str) -> QLineEdit:
    box = QLineEdit()
    box.setAccessibleName(name)
    box.setAcceptDrops(False)  # It would swallow files meant for the window.
    return box


class Banner(QFrame):
    """Explains a fault or an assumption, and stays until dismissed. It never blocks the window."""

    def __init__(self) -> None:
        super().__init__()
        self.setVisible(False)
        self.setAccessibleName("Message")
        self.text = label(role="message", wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(1)
        self.button = QPushButton()
        self.dismiss = QToolButton()
        self.dismiss.setAccessibleName("Dismiss")
        self.dismiss.setToolTip("Dismiss")
        self.dismiss.setIcon(icon("close", EITHER_THEME))
        self._answer: Callable[[], object] = self.hide
        self.button.clicked.connect(lambda: self._answer())
        self.dismiss.clicked.connect(self.hide)
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 6, 6, 6)
        row.addWidget(self.text, 1)
        row.addWidget(self.button)
        row.addWidget(self.dismiss)

    def show_error(self, message: str) -> None:
        self._say(message, "fault", None)

    def note(self, message: str, offer: QAction | None = None) -> None:
        self._say(message, "note", offer)

    def _say(self, message: str, role: str, offer: QAction | None) -> None:
        lines = [line if len(line) < 500 else f"{line[:500]}…" for line in message.splitlines()]
        more = [f"…and {len(lines) - 4} more."] if len(lines) > 4 else []
        self.text.setText("\n".join(lines[:4] + more))
        self.setToolTip(tip(*lines[:20]) if more else "")
        set_role(self, role)
        self.button.setVisible(offer is not None)
        if offer:
            self.button.setText(offer.iconText() + "…")
            self._answer = offer.trigger
        self.show()
