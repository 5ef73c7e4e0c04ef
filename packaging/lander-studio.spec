# PyInstaller's recipe for the self-contained app. `make app` builds it into dist/lander-studio/.
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import copy_metadata

here = Path(SPECPATH)
root = here.parent
icon = root / "resources/icons/lander-studio.png"
# Commands are imported by name, and the environment by Gymnasium's registry.
modules = [
    ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    for path in root.glob("studio/**/*.py")
]

analysis = Analysis(
    [str(root / "studio/__main__.py")],
    pathex=[str(root)],
    hiddenimports=[*modules, "gymnasium.envs.box2d.lunar_lander", "cmaes._cma", "cmaes._sepcma"],
    datas=[
        (str(root / "resources"), "studio/resources"),
        *copy_metadata("lander-studio", recursive=True),  # every library's licence
    ],
    # FFmpeg is under the GPL. The rest are optional imports of our libraries.
    excludes=["imageio_ffmpeg", "matplotlib", "tkinter", "mypy", "hypothesis", "pytest", "IPython", "optuna"],
    module_collection_mode={"studio": "py"},  # The compile cache is keyed on the sources.
)
archive = PYZ(analysis.pure)
consoles = {"lander-studio": True}
if sys.platform == "win32":
    consoles["lander-studio-gui"] = False
programs = [
    EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else str(icon),
    )
    for name, console in consoles.items()
]
app = COLLECT(*programs, analysis.binaries, analysis.datas, name="lander-studio")

extras = [root / "LICENSE", root / "NOTICE.md"]
if sys.platform == "linux":
    extras += [icon, *here.glob("linux/*")]
for path in extras:
    shutil.copy(path, app.name)
