import threading

import psutil
import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from studio.gui import jobs
from studio.gui.training.state import State
from studio.gui.window import Window
from studio.lab import session
from studio.lab.config import make_config
from studio.lab.setup import create_run

TINY = {"validation_episodes": 8, "validate_every": 1}
TINY_GA = TINY | {"population": 12, "episodes_per_genome": 1, "iterations": 12}


class User:
    """Works the window as a person would: by its widgets, with the mouse and the keyboard."""

    def __init__(self, qtbot, paths):
        self.qtbot, self.window = qtbot, Window(paths)
        self.workspace, self.commands = self.window.workspace, self.window.commands
        self.training, self.form = self.workspace.training, self.workspace.form
        self.window.resize(1280, 720)
        self.window.show()
        self.window.activateWindow()
        self.settle()
        self.qtbot.wait(20)  # for the layout

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)

    def settle(self):
        self.wait(lambda: not self.workspace.files.busy)

    def reach(self, state):
        self.wait(lambda: self.training.state is state)

    def click(self, widget, at=None, modifier=Qt.KeyboardModifier.NoModifier):
        assert widget.isVisible() and widget.isEnabled()
        at = widget.rect().center() if at is None else at
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, modifier, at)

    def press(self, keys, widget=None):
        self.window.activateWindow()
        if widget:
            widget.setFocus()
        self.wait(self.window.isActiveWindow)
        self.qtbot.keySequence(widget or self.window, keys)

    def type(self, box, text):
        box.selectAll()
        self.qtbot.keyClick(box, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(box, str(text))

    def set(self, **settings):
        for key, value in settings.items():
            self.type(self.form.fields[key].input, value)

    def choose(self, choice, text):
        index = choice.findText(text)
        assert index >= 0, f"{text} is not on offer"
        choice.showPopup()
        choice.view().setCurrentIndex(choice.model().index(index, 0))
        self.qtbot.keyClick(choice.view(), Qt.Key.Key_Return)

    def go(self, expected):
        assert self.workspace.controls.button.text().strip() == expected
        self.click(self.workspace.controls.button)

    def train(self, **settings):
        self.set(**TINY_GA | settings)
        self.go("Start")
        self.reach(State.FINISHED)

    def start_slowly(self):
        """Leaves a run in training, which would take minutes to finish."""
        self.set(**TINY_GA | {"iterations": 5000})
        self.workspace.controls.pace.setValue(4)
        self.go("Start")
        self.wait(lambda: self.training.progress.iteration >= 3)

    def drop(self, *paths):
        data, action = QMimeData(), Qt.DropAction.CopyAction
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        rest = action, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(600, 200), *rest))
        assert self.window.drop_hint.isVisible()
        QApplication.sendEvent(self.window, QDropEvent(QPointF(600, 200), *rest))
        self.settle()

    def answer(self, *steps):
        """Deal with the next dialogs in turn: a path for a file dialog, or else a function."""
        step, *later = steps
        earlier, timer = QApplication.activeModalWidget(), QTimer(self.window, interval=5)

        def look():
            if (dialog := QApplication.activeModalWidget()) in (None, earlier):
                return
            timer.stop()
            if later:
                self.answer(*later)
            if callable(step):
                step(dialog)
            else:
                dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(step))
                dialog.accept()

        timer.timeout.connect(look)
        timer.start()

    def click_run(self, run, *, tick=False):
        runs, view = self.workspace.runs, self.workspace.run_list.view
        self.wait(lambda: run.folder in runs.entries and view.isVisible())
        view.scrollTo(index := runs.index(runs.row_of(run), 0))
        box = view.visualRect(index)
        self.click(view.viewport(), QPoint(box.left() + (12 if tick else 70), box.center().y()))
        self.settle()

    @property
    def complaint(self):
        return self.workspace.banner.text.text() if self.workspace.banner.isVisible() else ""

    @property
    def flying(self):
        """The captions in the viewport."""
        return [
            panel.caption.partition(" · ")[0] for panel in self.workspace.player.viewport.panels
        ]


@pytest.fixture
def launch(qtbot):
    """Opens windows. Any thread or process that outlives them fails the test."""
    users, threads = [], set(threading.enumerate())
    processes = set(psutil.Process().children())

    def open_window(*paths):
        users.append(User(qtbot, paths))
        return users[-1]

    yield open_window
    for user in users:
        user.window.close()
    QApplication.processEvents()
    assert not jobs._threads
    assert set(psutil.Process().children()) <= processes
    assert not [t for t in set(threading.enumerate()) - threads if "Dummy" not in t.name]
    for user in users:
        user.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture
def trained():
    """Makes a small finished run without the window."""

    def train(folder=None, **settings):
        config = make_config(TINY if "preset" in settings else TINY_GA, settings)
        list(session.train(run := create_run(config, folder), threads=1))
        return run

    return train


@pytest.fixture(scope="package", autouse=True)
def plain_style_afterwards(qapp):
    yield
    qapp.setStyleSheet("")
