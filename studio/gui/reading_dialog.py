"""Asks how an imported file is to be read, or shows what was assumed and takes a change."""

import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QButtonGroup,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from studio.errors import InputError
from studio.formats.reading import Reading, Unclear, differences
from studio.gui.training.fields import Field
from studio.gui.widgets import label, link, menu_text, set_role
from studio.lab.pilots import GuessedPilot
from studio.pilot import Pilot

WIDTH = 640
MAX_ANSWERS = 6


class ReadingDialog(QDialog):
    """The likeliest answer is selected, so Fly alone answers a question."""

    def __init__(self, parent: QWidget | None, path: Path, outcome: Pilot | Unclear) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"How to read {path.name}")
        self.reading: Reading | None = None
        """What the fields say, or None while they hold a mistake."""
        if isinstance(outcome, Unclear):
            story, needed = str(outcome), outcome.needed
        else:
            story, needed = "\n".join(outcome.notes), ()
        answers = outcome.answers if isinstance(outcome, Unclear | GuessedPilot) else ()
        self._answers = answers[:MAX_ANSWERS]
        self.story = label(story.replace(str(path), path.name), wrap=True)
        self.fields = {option.key: Field(option, self._check) for option in Reading.declared()}
        self.problem = label(role="problem", wrap=True)
        self.answers = QButtonGroup(self)
        self.form = self._form(needed)
        self.other = link("Something else…")
        self.other.setAutoDefault(False)
        self.other.clicked.connect(self._unfold)

        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel | standard.Reset)
        self.fly, self.reset = buttons.button(standard.Ok), buttons.button(standard.Reset)
        self.fly.setText("Fly")
        self.reset.setText("All on auto")
        for button in buttons.buttons():
            button.setIcon(QIcon())
        set_role(self.fly, "primary")
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.reset.clicked.connect(lambda: self._fill(Reading()))

        self._layout = layout = QVBoxLayout(self)
        layout.setSpacing(16)
        layout.setContentsMargins(16, 16, 16, 16)
        layout.addWidget(self.story)
        layout.addLayout(self._choices(needed))
        for widget in self.form, self.problem, buttons:
            layout.addWidget(widget)
        self._fill(answers[0] if answers else Reading())
        self.setMinimumWidth(WIDTH)
        if answers[1:]:
            self.form.hide()
            self.reset.hide()
            self.answers.button(0).setFocus()
            self._fit()
        else:
            self._unfold()
            self.fields[needed[0] if needed else "activation"].input.setFocus()

    def _choices(self, needed: tuple[str, ...]) -> QVBoxLayout:
        column, keys = QVBoxLayout(), differences(self._answers)
        column.setSpacing(8)
        for index, answer in enumerate(self._answers if keys else ()):
            words = re.sub(r"^relu\b", "ReLU", answer.words(keys)) or "as it is stored"
            words += "" if index else " (likeliest)" if needed else " (assumed)"
            words = self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideMiddle, 2 * WIDTH)
            self.answers.addButton(QRadioButton(menu_text(words[0].upper() + words[1:])), index)
            column.addWidget(self.answers.button(index))
        self.answers.idClicked.connect(lambda index: self._fill(self._answers[index]))
        column.addWidget(self.other, alignment=Qt.AlignmentFlag.AlignLeft)
        return column

    def _form(self, needed: tuple[str, ...]) -> QWidget:
        grid = QGridLayout(form := QWidget())
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(8)
        grid.setColumnMinimumWidth(1, 170)
        grid.setColumnStretch(2, 1)
        for row, (key, field) in enumerate(self.fields.items()):
            set_role(field.label, "heading" if key in needed else "")
            field.input.setProperty("placeholderText", "auto")
            field.input.setFixedWidth(170)
            grid.addWidget(field.label, row, 0)
            grid.addWidget(field.input, row, 1)
            grid.addWidget(label(field.option.help, "caption", wrap=True), row, 2)
        return form

    def _unfold(self) -> None:
        self.other.hide()
        self.form.show()
        self.reset.show()
        self._fit()

    def _fit(self) -> None:
        width = max(WIDTH, self._layout.minimumSize().width())
        self.resize(width, self._layout.totalHeightForWidth(width))

    def _fill(self, reading: Reading) -> None:
        for key, field in self.fields.items():
            field.show(getattr(reading, key) or "")
        self._check()

    def _check(self) -> None:
        try:
            self.reading = Reading.parse({key: field.value for key, field in self.fields.items()})
        except InputError as error:
            self.reading = None
            self.problem.setText(str(error))
        self.problem.setVisible(self.reading is None)
        self.fly.setEnabled(self.reading is not None)
        self.answers.setExclusive(False)  # An exclusive group never lets go of its last choice.
        for button, answer in zip(self.answers.buttons(), self._answers, strict=False):
            button.setChecked(answer == self.reading)
        self.answers.setExclusive(True)


def ask_reading(parent: QWidget | None, path: Path, outcome: Pilot | Unclear) -> Reading | None:
    """The reading to open the file with, or None if the user cancels."""
    dialog = ReadingDialog(parent, path, outcome)
    try:
        return dialog.reading if dialog.exec() else None
    finally:
        dialog.deleteLater()
