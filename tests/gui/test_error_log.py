import subprocess
import sys

SCRIPT = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel
from studio.gui.app import application, show_window

window = show_window([])
for _ in range(3):
    QTimer.singleShot(0, lambda: 1 / 0)
QTimer.singleShot(50, application().exit)
application().exec()
print(*(label.text() for label in window.findChildren(QLabel) if label.isVisible()), sep="\\n")
window.close()
"""


def test_an_unexpected_error_is_logged_once_and_the_window_says_where(data_folder):
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", SCRIPT], capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    log = data_folder / "errors.log"
    assert str(log) in done.stdout
    text = log.read_text("utf-8")
    assert text.count("ZeroDivisionError") == 1 and "Lander Studio" in text and "Traceback" in text
