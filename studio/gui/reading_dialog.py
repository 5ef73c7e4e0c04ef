"""Shows what was assumed about an imported file, and lets the user say otherwise."""

from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QVBoxLayout, QWidget

from studio.errors import InputError
from studio.formats.reading import Reading, Unclear
from studio.gui.training.fields import Field
from studio.gui.widgets import label, set_role
from studio.lab.pilots import GuessedPilot
from studio.pilot import Pilot

WIDTH = 560


class ReadingDialog(QDialog):
    def __init__(self, parent: QWidget | None, path: Path, outcome: Pilot | Unclear) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"How to read {path.name}")
        self.reading: Reading | None = None
        """What the fields say, or None while they hold a mistake."""
        if isinstance(outcome, Unclear):
            story, start, needed = str(outcome), outcome.best, outcome.needed
        else:
            start = outcome.reading if isinstance(outcome, GuessedPilot) else Reading()
            story, needed = "\n".join(outcome.notes), ()
        self.story = label(story.replace(str(path), path.name), wrap=True)
        self.fields = {option.key: Field(option, self._check) for option in Reading.declared()}
        self.problem = label(wrap=True)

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

        grid = QGridLayout()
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
        layout = QVBoxLayout(self)
        layout.setSpacing(16)
        layout.setContentsMargins(16, 16, 16, 16)
        layout.addWidget(self.story)
        layout.addLayout(grid)
        layout.addWidget(self.problem)
        layout.addWidget(buttons)
        self._fill(start)
        self.setMinimumWidth(WIDTH)
        self.resize(WIDTH + 80, layout.totalHeightForWidth(WIDTH + 80))
        self.fields[needed[0] if needed else "activation"].input.setFocus()

    def _fill(self, reading: Reading) -> None:
        for key, field in self.fields.items():
            field.show(getattr(reading, key) or "")
        self._check()

    def _check(self) -> None:
        try:
            self.reading = Reading.parse({key: field.value for key, field in self.fields.items()})
            self.problem.setText("Whatever is left on auto is settled by trial flights.")
        except InputError as error:
            self.reading = None
            self.problem.setText(str(error))
        set_role(self.problem, "muted" if self.reading else "problem")
        self.fly.setEnabled(self.reading is not None)


def ask_reading(parent: QWidget | None, path: Path, outcome: Pilot | Unclear) -> Reading | None:
    """The reading to open the file with, or None if the user cancels."""
    dialog = ReadingDialog(parent, path, outcome)
    try:
        return dialog.reading if dialog.exec() else None
    finally:
        dialog.deleteLater()
