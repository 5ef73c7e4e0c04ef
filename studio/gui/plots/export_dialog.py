"""Choose a figure's words, ranges, format, size and style, with a preview."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLabel,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from studio.errors import InputError, StudioError
from studio.gui.boxes import hbox, vbox
from studio.gui.choosers import ask_save_path
from studio.gui.plots.edit_form import EditForm
from studio.gui.plots.export import export_figure, image
from studio.gui.plots.figure import Figure
from studio.gui.plots.style import FORMATS, MAX_PIXELS, MIN_PIXELS, PRINT, Style
from studio.render.colours import DARK, LIGHT


class ExportDialog(QDialog):
    def __init__(self, figures: Sequence[Figure], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export plot")
        self.saved: Path | None = None
        self.figure, self.format, self.look = QComboBox(), QComboBox(), QComboBox()
        self.figure.addItems([figure.title for figure in figures])
        self.figure.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        for suffix, kind in FORMATS.items():
            self.format.addItem(kind, suffix)
        self.look.addItem("Light, for print", LIGHT)
        self.look.addItem("Dark, for slides", DARK)
        self.wide, self.tall = _pixels(PRINT.width), _pixels(PRINT.height)
        self._preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self._preview.setAccessibleName("Preview")
        self._preview.setFixedSize(560, 315)
        self.problem = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.problem.setProperty("role", "problem")

        self.edits = EditForm()
        self.edits.show_figure(figures[0])
        self._soon = QTimer(self, singleShot=True, interval=120)
        self._soon.timeout.connect(self._refresh)
        self.edits.changed.connect(self._soon.start)
        self.figure.currentIndexChanged.connect(lambda n: self.edits.show_figure(figures[n]))

        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        fields = self.figure, self.format, self.look, self.wide, self.tall
        for name, field in zip(("Plot", "Format", "Style", "Width", "Height"), fields, strict=True):
            form.addRow(name, field)
            field.setAccessibleName(name)
            field.setMinimumWidth(200)
        for choice in self.figure, self.format, self.look:
            choice.currentIndexChanged.connect(self._refresh)
        for size in self.wide, self.tall:
            size.valueChanged.connect(self._refresh)
        form.addRow(self.problem)
        buttons, roles = QDialogButtonBox(), QDialogButtonBox.ButtonRole
        self.copy = buttons.addButton("Copy image", roles.ActionRole)
        self.save = buttons.addButton("Save…", roles.AcceptRole)
        self.save.setDefault(True)
        buttons.addButton("Cancel", roles.RejectRole)
        self.copy.clicked.connect(self._copy)
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)
        body, layout = hbox(spacing=16), QVBoxLayout(self)
        left = vbox(spacing=12)
        left.addWidget(self._preview)
        left.addWidget(self.edits)
        body.addLayout(left)
        body.addLayout(form)
        layout.setContentsMargins(16, 16, 16, 16)
        layout.setSpacing(16)
        layout.addLayout(body)
        layout.addWidget(buttons)
        self._refresh()

    def _chosen(self) -> tuple[Figure, Style]:
        style = Style(self.wide.value(), self.tall.value(), self.look.currentData())
        return self.edits.figure(), style

    def _refresh(self) -> None:
        for field in self.look, self.wide, self.tall:
            field.setEnabled(self.format.currentData() != ".csv")
        try:
            figure, style = self._chosen()
        except InputError as error:
            self._complain(str(error))
            return
        self._complain("")
        if style.width > 2 * style.page[0]:  # The same layout, from fewer pixels.
            style = replace(style, width=2 * style.page[0], height=2 * style.page[1])
        ratio = self.devicePixelRatio()
        picture = QPixmap(image(figure, style)).scaled(
            self._preview.size() * ratio,
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        picture.setDevicePixelRatio(ratio)
        self._preview.setPixmap(picture)

    def _complain(self, mistake: str) -> None:
        self.problem.setText(mistake)
        for button in self.copy, self.save:
            button.setEnabled(not mistake)

    def _ready(self) -> bool:
        """The preview waits for a lull in the typing, and a click may come sooner."""
        if self._soon.isActive():
            self._soon.stop()
            self._refresh()
        return self.save.isEnabled()

    def _copy(self) -> None:
        if self._ready():
            QApplication.clipboard().setImage(image(*self._chosen()))
            self.accept()

    def _save(self) -> None:
        if not self._ready():
            return
        (figure, style), suffix = self._chosen(), self.format.currentData()
        if path := ask_save_path(self, "Export plot", figure.title, {suffix: FORMATS[suffix]}):
            try:
                export_figure(figure, path, style)
            except StudioError as error:
                self.problem.setText(str(error))
            else:
                self.saved = path
                self.accept()


def _pixels(value: int) -> QSpinBox:
    box = QSpinBox(minimum=MIN_PIXELS, maximum=MAX_PIXELS, singleStep=100, suffix=" px")
    box.setValue(value)
    box.setKeyboardTracking(False)
    return box


def ask_export(figures: Sequence[Figure], parent: QWidget) -> str:
    """Let the user export one of these. Returns what was done, for the status bar."""
    dialog = ExportDialog(figures, parent)
    done = dialog.exec()
    dialog.deleteLater()
    return f"Saved {dialog.saved}" if dialog.saved else "Copied the plot." if done else ""
