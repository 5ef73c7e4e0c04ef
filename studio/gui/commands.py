"""The menus and the toolbar."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolButton

from studio.gui.choosers import ask_open_paths, recall_list
from studio.gui.docks import Docks
from studio.gui.help import show_about, show_glossary, show_shortcuts
from studio.gui.icons import icon
from studio.gui.saving import Saver
from studio.gui.widgets import button_for, menu_text
from studio.gui.workspace import Workspace
from studio.lab.pilots import GuessedPilot, bundled_pilots
from studio.pilot import Pilot
from studio.policy import Layered
from studio.render.colours import Colours
from studio.usercode.pilots import CodePolicy


class Commands:
    def __init__(self, window: QMainWindow, workspace: Workspace, docks: Docks) -> None:
        self._window, self._workspace, self._docks = window, workspace, docks
        self.saver = saver = Saver(window, workspace)
        self._icons: dict[QAction, str] = {}
        make = self._action
        self.open = make("&Open…", self._open, "Ctrl+O", "open")
        self.open.setToolTip("Open genomes, other tools' policies or a config. Or drop them here.")
        self.open_folder = make(
            "Open run or experiment &folder…", partial(self._open, True), "Ctrl+Shift+O"
        )
        self.save = make("&Save champion…", saver.champion, "Ctrl+S", "save")
        self.save_settings = make("Save se&ttings…", saver.settings, "Ctrl+Shift+S")
        self.export_plot = make("&Export plot…", saver.plot, "Ctrl+E", "export")
        self.export_report = make("Export &report…", saver.report, "Ctrl+Shift+E", "report")
        self.export_onnx = make("Export champion as ONN&X…", partial(saver.champion, onnx=True))
        self.enqueue = make("Add to &queue", workspace.enqueue, "Ctrl+Shift+R")
        self.reread = make("Change &reading…", self._reread)
        self.theme = make("Light &theme", lambda: None, "Ctrl+T", "theme")
        self.theme.setCheckable(True)
        self.theme.setToolTip("Switch between the dark and light themes (Ctrl+T)")
        self.reset = make("&Reset layout", docks.reset)
        self.export = QToolButton()
        self.export.setText("Export")
        self.export.setAccessibleName("Export")
        self.pilots = QMenu("&Pilots", window)
        self.templates = QMenu("&New from template", window)
        for role in "pilot", "reward", "trainer":
            self.templates.addAction(f"&{role.capitalize()}…", partial(saver.template, role))
        self.recent = QMenu("Open re&cent", window)
        self._build_menus()
        self._build_toolbar()
        workspace.card.evolve.triggered.connect(saver.ancestor)
        workspace.files.pilots_opened.connect(self._explain)
        for signal in workspace.selection.changed, workspace.form.changed:
            signal.connect(self._refresh)
        self._refresh()

    def set_colours(self, colours: Colours) -> None:
        for action, name in self._icons.items():
            action.setIcon(icon(name, colours.text))
        self.export.setIcon(icon("export", colours.text))
        enlarge = QIcon(icon("expand", colours.muted))
        enlarge.addPixmap(icon("down", colours.muted).pixmap(32), state=QIcon.State.On)
        self._docks.enlarge.setIcon(enlarge)

    def _action(
        self, text: str, run: Callable[[], object], keys: str = "", picture: str = ""
    ) -> QAction:
        action = QAction(text, self._window, shortcut=QKeySequence(keys))
        action.triggered.connect(lambda: run())
        if picture:
            self._icons[action] = picture
        return action

    def _build_menus(self) -> None:
        window, workspace, docks, make = self._window, self._workspace, self._docks, self._action
        controls = workspace.controls
        pages = [
            make(name, partial(docks.show_tab, page), f"Ctrl+{number}")
            for number, (name, page) in enumerate(docks.pages.items(), 1)
        ]
        full = make("&Full screen", self._toggle_full_screen, "F11")
        menus = {
            "&File": [
                [self.templates.menuAction()],
                [self.open, self.open_folder, self.recent.menuAction(), self.pilots.menuAction()],
                [self.save, self.save_settings],
                [self.export_plot, self.export_report, self.export_onnx],
                [make("&Quit", window.close, "Ctrl+Q")],
            ],
            "&Run": [
                [controls.go, controls.new, self.enqueue],
                [controls.slower, controls.faster],
                [workspace.card.evolve, workspace.card.back, self.reread],
            ],
            "F&light": [
                [make("&Go to the viewport", workspace.player.setFocus, "F6")],
                workspace.player.menu_actions(),
            ],
            "&View": [
                [*pages, docks.enlarge],
                [dock.toggleViewAction() for dock in docks.all],
                [self.theme, full, self.reset],
            ],
            "&Help": [
                [
                    make("&What the words mean", partial(show_glossary, window), "Shift+F1"),
                    make("&Keyboard shortcuts", partial(show_shortcuts, window), "F1"),
                    make("&About Lander Studio", partial(show_about, window)),
                ]
            ],
        }
        for title, sections in menus.items():
            menu = window.menuBar().addMenu(title)
            for section in sections:
                menu.addSeparator()
                menu.addActions(section)
        self.recent.aboutToShow.connect(self._list_recent)
        self.pilots.aboutToShow.connect(self._list_pilots)

    def _build_toolbar(self) -> None:
        bar = self._window.addToolBar("Toolbar")
        bar.setObjectName("Toolbar")
        bar.setMovable(False)
        bar.setIconSize(QSize(16, 16))
        bar.toggleViewAction().setVisible(False)
        exports = QMenu(self.export)
        flight = self._workspace.player.menu_actions()[-1]
        exports.addActions([self.export_plot, flight, self.export_report, self.export_onnx])
        self.export.setMenu(exports)
        self.export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.export.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.open.setIconText("Open")
        self.save.setIconText("Save champion")
        self.reread.setIconText("Change reading")
        buttons = button_for(self.open), button_for(self.save), self.export
        for widget in self._workspace.controls, *buttons, button_for(self.theme, text=False):
            bar.addWidget(widget)

    def _refresh(self) -> None:
        pilot = self._workspace.selection.pilot
        self.save.setEnabled(bool(pilot and not isinstance(pilot.policy, CodePolicy)))
        self.save_settings.setEnabled(self._workspace.form.config is not None)
        self.enqueue.setEnabled(self._workspace.form.config is not None)
        self.export_onnx.setEnabled(bool(pilot and isinstance(pilot.policy, Layered)))
        self.export_report.setEnabled(self._workspace.training.champion is not None)
        self.reread.setEnabled(isinstance(pilot, GuessedPilot))

    def _open(self, folder: bool = False) -> None:
        title = "Open a run or experiment" if folder else "Open genomes, policies or a config"
        self._workspace.files.open(ask_open_paths(self._window, title, folder=folder))

    def _explain(self, pilots: list[Pilot]) -> None:
        """Say what an import had to assume."""
        bundled = self._workspace.files.sources.get(pilots[0].name) in bundled_pilots().values()
        if notes := [" ".join(pilot.notes) for pilot in pilots if pilot.notes and not bundled]:
            self._workspace.banner.note(
                "\n".join(notes), self.reread if self.reread.isEnabled() else None
            )
        elif not bundled or self._workspace.banner.property("role") == "note":
            self._workspace.banner.hide()

    def _reread(self) -> None:
        if pilot := self._workspace.selection.chosen:
            self._workspace.files.reread(self._workspace.files.sources[pilot.name], pilot)

    def _list_recent(self) -> None:
        self.recent.clear()
        for name in recall_list("recent"):
            self.recent.addAction(
                menu_text(name), partial(self._workspace.files.open, [Path(name)])
            )
        if self.recent.isEmpty():
            self.recent.addAction("Files that you open will be listed here").setEnabled(False)

    def _list_pilots(self) -> None:
        self.pilots.clear()
        files, bundled = self._workspace.files, bundled_pilots()
        for name, path in bundled.items():
            self.pilots.addAction(f"Bundled: {name}", partial(files.open, [path], remember=False))
        self.pilots.addSeparator()
        for name, pilot in files.pilots.items():
            if files.sources[name] not in bundled.values():
                self.pilots.addAction(
                    menu_text(name), partial(self._workspace.selection.select, pilot)
                )

    def _toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)
