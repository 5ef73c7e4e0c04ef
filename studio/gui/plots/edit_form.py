"""The fields that change a figure's words and ranges before it is exported."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QWidget

from studio.errors import InputError
from studio.gui.plots.edits import Edits, edited, names_of, read_range
from studio.gui.plots.figure import Chart, Figure, Heatmap
from studio.gui.widgets import label, text_box, tip


class EditForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._figure: Figure = Chart("")
        self.title = text_box("Title")
        self.x_label, self.y_label = text_box("X label"), text_box("Y label")
        self.x_range, self.y_range = text_box("X range"), text_box("Y range")
        self.names = QPlainTextEdit(tabChangesFocus=True)
        self.names.setAccessibleName("Names")
        self.names.setToolTip(tip("One name on each line. A blank line keeps its name."))
        self.names.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.names.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 14)
        self._y_range_label, self._names_label = label(), label("Names")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(label("Title"), 0, 0)
        grid.addWidget(self.title, 0, 1, 1, 3)
        rows = (
            (label("X label"), self.x_label, label("X range"), self.x_range),
            (label("Y label"), self.y_label, self._y_range_label, self.y_range),
        )
        for row, widgets in enumerate(rows, 1):
            for column, widget in enumerate(widgets):
                grid.addWidget(widget, row, column)
        grid.addWidget(self._names_label, 3, 0)
        grid.addWidget(self.names, 3, 1, 1, 3)
        grid.setColumnStretch(1, 1)
        for box in self.x_range, self.y_range:
            box.setPlaceholderText("such as -200, 300")
            box.setFixedWidth(140)
        for box in self.title, self.x_label, self.y_label, self.x_range, self.y_range:
            box.textEdited.connect(self.changed)
        self.names.textChanged.connect(self.changed)

    def show_figure(self, figure: Figure) -> None:
        self._figure, chart = figure, isinstance(figure, Chart)
        for key in "title", "x_label", "y_label":
            getattr(self, key).setText(getattr(figure, key))
            getattr(self, key).setCursorPosition(0)
        self.names.setPlainText("\n".join(" ".join(name.split()) for name in names_of(figure)))
        self.names.setEnabled(bool(names_of(figure)))
        self.x_range.clear()
        self.y_range.clear()
        self.x_range.setEnabled(chart)
        self.y_range.setEnabled(not (isinstance(figure, Chart) and figure.rows))
        self._y_range_label.setText("Colours" if isinstance(figure, Heatmap) else "Y range")

    def figure(self) -> Figure:
        """Raises an InputError for a mistake."""
        names = [line.strip() for line in self.names.toPlainText().rstrip().splitlines()]
        if len(names) > (count := len(names_of(self._figure))):
            raise InputError(f"There are {len(names)} lines of names, and this plot has {count}.")
        try:
            x_range = read_range("X range", self.x_range.text())
            y_range = read_range(self._y_range_label.text(), self.y_range.text())
        except InputError as error:
            raise InputError(str(error).removeprefix("Option ")) from error
        words = self.title.text(), self.x_label.text(), self.y_label.text()
        return edited(self._figure, Edits(*words, names, x_range, y_range))
