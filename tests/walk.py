"""Walks the newcomer's path through a real window, with real clicks and a real drop.

    python tests/walk.py [--shots FOLDER] -- lander-studio

The command may be any install of the studio, or the frozen app. It runs from an empty folder with
empty data, on an X server of its own. This needs Xvfb and xdotool, PySide6 for the drag source, and
ImageMagick for --shots.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath

# Places in the window as it first opens on a screen of this size.
SCREEN = "1280x720x24"
BIG_BUTTON, VIEWPORT, SAVE_CHAMPION = (74, 50), (640, 200), (1080, 50)
START_EXPERIMENT, NOTHING = (360, 611), (800, 14)

DESIGN = """
iterations = 6
seeds = 2
axes.preset = ["ga", "cma-es", "neat"]
"""

DRAG_SOURCE = """
import sys
from PySide6 import QtCore, QtGui, QtWidgets

class Source(QtWidgets.QLabel):
    def mouseMoveEvent(self, event):
        drag, data = QtGui.QDrag(self), QtCore.QMimeData()
        data.setUrls([QtCore.QUrl.fromLocalFile(sys.argv[1])])
        drag.setMimeData(data)
        drag.exec(QtCore.Qt.DropAction.CopyAction)

app = QtWidgets.QApplication([])
source = Source("A file", windowTitle="Drag source")
source.setGeometry(20, 600, 160, 80)
source.show()
app.exec()
"""


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def until(what, condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            sys.exit(f"FAILED: {what}")
        time.sleep(0.05)
    print(f"ok: {what}", flush=True)
    return result


def focus(title, count=1):
    """Wait for that many windows with this title, and give the newest the keyboard."""

    def search():
        found = xdotool("search", "--onlyvisible", "--name", f"^{title}$")
        return found if len(found) >= count else None

    newest = max(until(f"a window titled {title}", search), key=int)
    time.sleep(0.5)
    xdotool("windowfocus", newest)
    if title == "Lander Studio":  # Restored, it leaves room for a title bar that nothing draws.
        xdotool("windowmove", newest, 0, 0)
        click(NOTHING)  # Wine takes the keyboard back only on a click.
    time.sleep(0.3)


def click(place):
    xdotool("mousemove", *place, "click", 1)


def save_as(path, typed):
    xdotool("key", "ctrl+a", "type", typed(path))
    xdotool("key", "Return")
    until(f"{path.name} is written", path.exists, 20)
    focus("Lander Studio")


def in_wine(path):
    return str(PureWindowsPath("Z:", path))


def text_of(path):
    return path.read_text("utf-8") if path.exists() else ""


def walk(command, folder, start, shoot, typed):
    run = folder / "data/runs/ga-1"

    def generations():
        return len(text_of(run / "history.csv").splitlines()[1:])

    def score():
        return json.loads(text_of(run / "score.json") or "null")

    def quit_cleanly(app):
        xdotool("key", "ctrl+q")
        until("it exits with status 0", lambda: app.poll() == 0, 20)

    def export_plot(picture, step):
        focus("Lander Studio")
        xdotool("key", "ctrl+e")
        focus("Export plot")
        shoot(f"{step}-export")
        xdotool("key", "Return")
        focus("Export plot", 2)
        shoot(f"{step}-file")
        save_as(picture, typed)
        until("it is a PNG", lambda: picture.read_bytes().startswith(b"\x89PNG"), 0)

    app = start(command)
    focus("Lander Studio")
    time.sleep(3)
    shoot("1-greeting")
    xdotool("key", *["ctrl+bracketleft"] * 2)
    click(BIG_BUTTON)
    until("Start trains", lambda: generations() >= 40)
    shoot("2-training")
    click(BIG_BUTTON)
    time.sleep(1)
    paused_at = generations()
    time.sleep(3)
    until(f"Pause holds generation {paused_at}", lambda: generations() == paused_at, 0)
    quit_cleanly(app)

    app = start(command)
    focus("Lander Studio")
    time.sleep(2)
    shoot("3-back")
    click(BIG_BUTTON)
    until("Resume goes on with the same run", lambda: generations() > paused_at)
    until(
        "it finishes",
        lambda: f"iterations = {generations()}\n" in text_of(run / "config.toml"),
        300,
    )
    last = max(int(path.stem) for path in (run / "champions").glob("*.genome"))
    until("the champion is tested", lambda: score() and score()["champion_iteration"] == last)
    mean = score()["estimate"]["mean"]
    until(f"it solves the task, with {mean:.1f}", lambda: mean >= 200, 0)
    shoot("4-finished")

    click(SAVE_CHAMPION)
    focus("Save champion")
    save_as(genome := folder / "my pilot.genome", typed)
    source = start([sys.executable, "-c", DRAG_SOURCE, genome])
    focus("Drag source")
    xdotool("mousemove", 100, 640, "mousedown", 1)
    for place in (110, 630), (150, 560), (400, 300), (600, 220), VIEWPORT:
        xdotool("mousemove", *place, "sleep", 0.2)
    shoot("5-dragging")
    xdotool("mouseup", 1)
    until("the drop opens it", lambda: genome.name in text_of(folder / "data/window.ini"), 20)
    source.terminate()
    time.sleep(3)
    shoot("6-dropped")

    export_plot(folder / "fitness.png", "7")
    quit_cleanly(app)

    (design := folder / "three methods.toml").write_text(DESIGN, "utf-8")
    app = start([*command, typed(design)])
    focus("Lander Studio")
    time.sleep(3)
    shoot("8-design")
    click(START_EXPERIMENT)
    until("an experiment scores six runs", lambda: len([*folder.rglob("cell.json")]) == 6)
    time.sleep(2)
    shoot("9-experiment")
    export_plot(folder / "methods.png", "10")
    quit_cleanly(app)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--shots", type=Path, help="a folder for a screenshot of each step")
    parser.add_argument("--wine", action="store_true", help="type paths as Windows does")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    program, *arguments = options.command
    command = [Path(shutil.which(program) or program).absolute(), *arguments]

    def shoot(name):
        if options.shots:
            options.shots.mkdir(parents=True, exist_ok=True)
            subprocess.run(["import", "-window", "root", options.shots / f"{name}.png"], check=True)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log = stack.enter_context((folder / "log").open("w"))
        stack.callback(lambda: print(text_of(folder / "log"), end=""))

        def start(command, **streams):
            process = stack.enter_context(
                subprocess.Popen(command, cwd=folder, **streams or {"stderr": log})
            )
            stack.callback(process.terminate)
            return process

        server = ["Xvfb", "-displayfd", "1", "-screen", "0", SCREEN, "-nolisten", "tcp", "-noreset"]
        number = int(
            start(server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout.readline()
        )
        os.environ.update(
            DISPLAY=f":{number}", QT_QPA_PLATFORM="xcb", LANDER_STUDIO_DATA=str(folder / "data")
        )
        walk(command, folder, start, shoot, in_wine if options.wine else str)
        until("nothing printed a traceback", lambda: "Traceback" not in text_of(folder / "log"), 0)


if __name__ == "__main__":
    main()
