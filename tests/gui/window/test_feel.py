from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QHeaderView,
    QLabel,
    QLineEdit,
    QSlider,
    QWidget,
)

from studio.render.colours import DARK, LIGHT


def test_the_theme_and_layout_are_remembered_and_can_be_reset(launch):
    user = launch()
    assert user.workspace.curves.grab().toImage().pixelColor(20, 20).name() == DARK.panel
    user.press("Ctrl+T")
    user.window.docks.network.toggleViewAction().trigger()
    user.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, user.window.docks.runs)
    user.window.close()

    user = launch()
    docks = user.window.docks
    assert user.workspace.curves.grab().toImage().pixelColor(20, 20).name() == LIGHT.panel
    assert not docks.network.isVisible()
    assert user.window.dockWidgetArea(docks.runs) == Qt.DockWidgetArea.RightDockWidgetArea
    user.commands.reset.trigger()
    assert docks.network.isVisible()
    assert user.window.dockWidgetArea(docks.runs) == Qt.DockWidgetArea.LeftDockWidgetArea


def test_large_plots_take_the_window_and_give_it_back(user):
    user.press("Ctrl+L")
    user.wait(lambda: user.workspace.curves.height() > 500)
    user.press("Ctrl+L")
    user.wait(lambda: user.workspace.player.isVisible() and user.workspace.player.height() > 300)


def test_captions_fit_under_their_curves(launch, trained):
    user = launch(trained(preset="ga", iterations=2).folder)
    user.wait(lambda: user.workspace.curves.plots)
    QApplication.processEvents()
    assert user.workspace.curves.verticalScrollBar().maximum() == 0


def test_every_view_fits_a_small_screen_and_names_its_controls(launch, trained):
    user = launch(trained(preset="q-table", iterations=2).folder)
    user.click(user.form.advanced)
    kinds = QAbstractButton | QComboBox | QLineEdit | QSlider | QAbstractSpinBox | QAbstractItemView
    for number in "1234":
        user.press(f"Ctrl+{number}")
        QApplication.processEvents()
        least = user.window.minimumSizeHint()
        assert least.width() <= 1280 and least.height() <= 660
        reached = set()
        for _ in range(150):
            user.window.focusNextChild()
            reached.add(QApplication.focusWidget())
        for widget in user.window.findChildren(QWidget):
            inner = isinstance(widget, QHeaderView) or isinstance(widget.parent(), kinds)
            if isinstance(widget, kinds) and widget.isVisible() and not inner:
                assert widget.accessibleName() or widget.text(), widget
        inputs = (field.input for field in user.form.fields.values())
        assert {each for each in inputs if each.isEnabled()} <= reached
        assert {user.workspace.controls.button, user.workspace.player.viewport} <= reached


def test_help_lists_the_shortcuts(user):
    user.press("F1")
    texts = [label.text() for label in user.window.findChild(QDialog).findChildren(QLabel)]
    assert texts[texts.index("Save champion") + 1] == "Ctrl+S"
