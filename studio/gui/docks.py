"""Where each view goes in the window."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QDockWidget,
    QFrame,
    QMainWindow,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from studio.gui.boxes import hbox, vbox
from studio.gui.widgets import button_for, label
from studio.gui.workspace import Workspace

_Area = Qt.DockWidgetArea
_WIDE, _TALL = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Docks:
    def __init__(self, window: QMainWindow, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace
        self.enlarge = QAction(
            "&Large plots", window, checkable=True, shortcut=QKeySequence("Ctrl+L")
        )
        self.enlarge.setToolTip("Give the plots the whole window (Ctrl+L)")
        self.enlarge.toggled.connect(self._enlarge)
        self._hidden: list[QWidget] = []
        self._height = 0
        self.pages: dict[str, QWidget] = {
            "Curves": workspace.curves,
            "Evaluation": workspace.evaluation,
            "Experiments": workspace.experiments,
            "Explain": workspace.explain,
        }
        self.tabs = self._make_tabs()
        self.settings = self._dock("Settings", workspace.form)
        self.runs = self._dock("Runs", workspace.run_list)
        self.score = self._dock("Gymnasium score", workspace.card)
        self.network = self._dock("Policy", workspace.network)
        self.results = self._dock("Plots", self.tabs)
        self.results.setTitleBarWidget(QWidget())
        self.all = self.settings, self.runs, self.score, self.network, self.results

        column = vbox(centre := QWidget(), spacing=4)
        column.addWidget(workspace.banner)
        column.addWidget(workspace.player, 1)
        window.setCentralWidget(centre)
        window.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        window.setCorner(Qt.Corner.BottomRightCorner, _Area.BottomDockWidgetArea)
        workspace.experiments.show_requested.connect(lambda: self.show_tab(workspace.experiments))
        workspace.files.class_opened.connect(lambda: self.show_tab(workspace.evaluation))
        workspace.player.watch_requested.connect(lambda: self.enlarge.setChecked(False))
        self.reset()

    def reset(self) -> None:
        self.enlarge.setChecked(False)
        window = self._window
        left, right = _Area.LeftDockWidgetArea, _Area.RightDockWidgetArea
        for dock, area in zip(
            self.all, (left, left, right, right, _Area.BottomDockWidgetArea), strict=True
        ):
            dock.setFloating(False)
            window.addDockWidget(area, dock)
            dock.show()
        height = window.height() - 94
        window.resizeDocks(
            [self.settings, self.score], [272, min(max(252, window.width() // 5), 320)], _WIDE
        )
        window.resizeDocks([self.settings, self.runs], [450, max(height - 450, 100)], _TALL)
        window.resizeDocks([self.results], [round(height * 0.42)], _TALL)
        window.resizeDocks([self.score, self.network], [150, round(height * 0.58) - 150], _TALL)

    def show_tab(self, tab: QWidget) -> None:
        self.results.show()
        self.tabs.setCurrentWidget(tab)

    def _dock(self, title: str, content: QWidget) -> QDockWidget:
        dock, panel = QDockWidget(title, self._window), QFrame()
        dock.setObjectName(title)
        dock.setTitleBarWidget(label(title, "dock"))
        panel.setObjectName("panel")
        features = QDockWidget.DockWidgetFeature
        dock.setFeatures(features.DockWidgetClosable | features.DockWidgetMovable)
        layout = QVBoxLayout(panel)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(content)
        dock.setWidget(panel)
        return dock

    def _make_tabs(self) -> QTabWidget:
        workspace, tabs = self._workspace, QTabWidget()
        tabs.setAccessibleName("Plots")
        tabs.setMinimumHeight(220)
        for name, page in self.pages.items():
            tabs.addTab(page, name)
        row = hbox(corner := QWidget(), spacing=8, margins=(0, 3, 6, 2))
        row.addWidget(workspace.curves.chooser)
        row.addWidget(workspace.explain.chooser)
        workspace.explain.chooser.hide()
        row.addWidget(workspace.experiments.chooser)
        workspace.experiments.chooser.hide()
        row.addWidget(button_for(self.enlarge, text=False))
        tabs.setCornerWidget(corner)
        tabs.currentChanged.connect(self._show_chooser)
        return tabs

    def _show_chooser(self) -> None:
        for page in self._workspace.curves, self._workspace.explain, self._workspace.experiments:
            page.chooser.setVisible(page is self.tabs.currentWidget())

    def _enlarge(self, large: bool) -> None:
        if large:
            above: tuple[QWidget, ...] = self._workspace.player, self.score, self.network
            self._hidden, self._height = (
                [w for w in above if not w.isHidden()],
                self.results.height(),
            )
            self.results.show()
        for widget in self._hidden:
            widget.setVisible(not large)
        self._window.resizeDocks(
            [self.results], [self._window.height() if large else self._height], _TALL
        )
