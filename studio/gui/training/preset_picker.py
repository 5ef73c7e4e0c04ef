"""The list of presets: by family, each with a title, its name and a sentence."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionComboBox

from studio.gui.widgets import Choice, tip
from studio.lab.config import Preset, by_family

_Role = Qt.ItemDataRole
_TITLE, _SENTENCE = _Role.UserRole + 1, _Role.AccessibleDescriptionRole
_PAD = 10  # pixels on either side of a row's text
_WIDEST = 560


class PresetPicker(Choice):
    """An item's text is its preset's name, so typing a name finds it. Its data is its key."""

    def __init__(self, presets: Mapping[str, Preset]) -> None:
        super().__init__("Preset")
        self._presets = dict(presets)
        self._items = QStandardItemModel(self)
        self.setModel(self._items)
        self.setItemDelegate(_Rows(self))
        self.setMaxVisibleItems(24)
        self._list()

    def offer(self, key: str, preset: Preset) -> None:
        """Add one, or reword it. The choice stays."""
        if self._presets.get(key) != preset:
            self._presets[key] = preset
            self._list()

    def _list(self) -> None:
        chosen, keys = self.currentData(), {id(each): key for key, each in self._presets.items()}
        self._items.clear()
        for family, members in by_family(self._presets.values()).items():
            heading = QStandardItem(family)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            self._items.appendRow(heading)
            for preset in members:
                item = QStandardItem(preset.name)
                item.setData(keys[id(preset)], _Role.UserRole)
                item.setData(preset.title or preset.name, _TITLE)
                item.setData(preset.description, _SENTENCE)
                item.setToolTip(tip(preset.description))
                self._items.appendRow(item)
        self.choose(chosen)

    def choose(self, data: object) -> None:
        self.setCurrentIndex(max(self.findData(data), 1))  # Row 0 is a heading.

    def initStyleOption(self, option: QStyleOptionComboBox) -> None:
        super().initStyleOption(option)
        if (title := self.currentData(_TITLE)) and title != option.currentText:
            option.currentText = f"{title}  ·  {option.currentText}"

    def popup_width(self) -> int:
        return min(self.view().sizeHintForColumn(0) + 16, _WIDEST)


class _Rows(QStyledItemDelegate):
    def sizeHint(self, option: Any, index: Any) -> QSize:
        small = QFontMetrics(_font(option.font, -1))
        if index.data(_TITLE) is None:
            return QSize(0, small.height() + 9)
        width = small.horizontalAdvance(index.data(_SENTENCE)) + 2 * _PAD
        return QSize(width, option.fontMetrics.height() + small.height() + 6)

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        palette, box = self.parent().palette(), option.rect.adjusted(_PAD, 3, -_PAD, -3)  # type: ignore[union-attr]
        text, accent = palette.text().color(), palette.accent().color()
        muted, wash = QColor(text), QColor(accent)
        muted.setAlphaF(0.66)
        wash.setAlphaF(0.2)

        def write(words: str, font: QFont, colour: QColor, room: QRect, side: Any) -> None:
            painter.setFont(font)
            painter.setPen(colour)
            fitted = QFontMetrics(font).elidedText(words, Qt.TextElideMode.ElideRight, room.width())
            painter.drawText(room, side, fitted)

        align, small = Qt.AlignmentFlag, _font(option.font, -1)
        painter.save()
        if (title := index.data(_TITLE)) is None:
            heading = _font(option.font, -2, bold=True)
            write(index.data().upper(), heading, accent, box, align.AlignBottom)
        else:
            if option.state & QStyle.StateFlag.State_Selected:
                painter.fillRect(option.rect, wash)
            write(title, _font(option.font, 0, bold=True), text, box, align.AlignTop)
            if title != index.data():
                write(index.data(), small, muted, box, align.AlignTop | align.AlignRight)
            write(index.data(_SENTENCE), small, muted, box, align.AlignBottom)
        painter.restore()


def _font(base: QFont, larger: int, *, bold: bool = False) -> QFont:
    font = QFont(base)
    if base.pixelSize() > 0:
        font.setPixelSize(base.pixelSize() + larger)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font
