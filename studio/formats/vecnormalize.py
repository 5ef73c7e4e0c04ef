"""Whether a Stable-Baselines3 model saw normalised observations, and which statistics are its."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass
from math import isclose
from pathlib import Path
from typing import Any

import numpy as np

from studio.errors import InputError
from studio.formats.limits import read_file
from studio.formats.pickled_arrays import as_array
from studio.formats.pickles import unpickle
from studio.formats.reading import Reading, Unclear
from studio.formats.stack import Stack
from studio.task import Array

_WORD = re.compile(r"[_.-]?vec_?norm[a-z]*", re.IGNORECASE)
FORGOTTEN = "Assumed raw observations: saving it again erased any sign of their normalisation."
_MISSING = "and cannot fly without the statistics. Put its vecnormalize.pkl beside it"
MAX_FILES = 200
UNTOUCHED = 1000  # steps, within which no leg may have touched, so that its flag stays 0


@dataclass(frozen=True, eq=False)
class Training:
    """What a model remembers of its training."""

    algorithm: str
    """on-policy, off-policy or ars."""
    steps: float
    last: Array | None
    """Its last observations, as it saw them. Loading it with an environment forgets them."""
    original: Array | None
    """Raw ones: an off-policy model's last but one, and another's first, if in a VecNormalize."""

    @property
    def normalised(self) -> bool | None:
        """None where the model cannot tell."""
        last, original = self.last, self.original
        if last is not None and not np.isin(last[..., -2:], (0, 1)).all():  # the leg flags
            return True
        if last is None or original is None:
            unwrapped = original is None and (self.steps or last is not None)
            return False if unwrapped else None
        if self.algorithm == "ars":  # Both are of its first observation.
            return not np.allclose(last, original)
        if self.algorithm == "off-policy":  # Only a reset, to the middle, moves a lander so far.
            return bool(((abs(last - original) > 0.1) & (abs(last) > 0.02))[..., 0].any())
        return None if self.steps < UNTOUCHED else False


@dataclass(frozen=True, eq=False)
class _Statistics:
    path: Path
    front: Stack | None
    """What it does to observations, or None if it scales only rewards."""
    proven: bool
    """Whether it gives the very observations that the model remembers."""
    as_old: bool
    """Whether it has seen as many steps as the model."""


def is_statistics(path: Path) -> bool:
    """Whether a file is a saved VecNormalize, or is named as one."""
    if path.suffix not in (".pkl", ".pickle", "") or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        return bool(_WORD.search(path.stem)) or b"VecNormalize" in file.read(100)
    return False


def _read(path: Path, model: Training) -> _Statistics:
    content = read_file(path)
    try:
        saved = unpickle(io.BytesIO(content)).root.state
        if not saved["norm_obs"]:
            return _Statistics(path, None, False, True)
        running, limit = saved["obs_rms"].state, as_array(saved["clip_obs"]).item()
        mean, variance = as_array(running["mean"]), as_array(running["var"]) + saved["epsilon"]
        front = Stack().standardised(mean, variance, 0).clipped(-limit, limit)

        def gives(raw: Any) -> Any:
            seen = np.clip((raw - mean) / np.sqrt(variance), -limit, limit)
            return np.isclose(seen, np.asarray(model.last), atol=1e-5)

        proven = False
        if model.last is not None:
            old = as_array(saved.get("old_obs", 0))
            flags = model.normalised and (gives(0) | gives(1))[..., -2:].all()
            same = old.shape == model.last.shape and gives(old).all()
            proven = bool(same or (flags and model.last[..., -2:].any()))
        count = as_array(running.get("count", -1)).item()
        return _Statistics(path, front, proven, isclose(count, model.steps, rel_tol=0.02))
    except (ValueError, LookupError, AttributeError, TypeError, ArithmeticError) as error:
        raise InputError(
            f"{path.name} beside it is damaged, or is not a VecNormalize for the lander"
        ) from error


def _owner(path: Path, model: Path) -> str:
    """The model that a file is named for, as checkpoints and the RL Zoo's folders are, or none."""
    stem = _WORD.sub("", path.stem).strip("_.-")
    if path.parent != model.parent:
        return model.stem if stem in ("", model.stem) else stem
    checkpoint = re.search(r"_\d+_steps$", stem)
    return (
        stem if checkpoint or stem == model.stem or (path.parent / f"{stem}.zip").exists() else ""
    )


def _used(found: _Statistics, verb: str = "Observations are") -> tuple[Stack, tuple[str, ...]]:
    if found.front is None:
        return Stack(), (f"{found.path.name} beside it is not used: it scales only rewards.",)
    return found.front, (f"{verb} normalised as {found.path.name} says.",)


def normalisation(model: Training, path: Path, told: str) -> tuple[Stack, tuple[str, ...]]:
    """What is done to the model's observations, and notes on that."""
    folders = [folder for folder in (path.parent, path.with_suffix("")) if folder.is_dir()]
    if told == "none":
        return Stack(), ("It flies on raw observations, as you said.",)
    if told:
        return _used(
            _read(next(filter(Path.exists, (f / told for f in folders)), Path(told)), model)
        )
    files = [f for folder in folders for f in sorted(folder.glob("[!.]*")) if is_statistics(f)]
    if model.normalised is False:
        unused = (f"{f.name} beside it is not used: the model saw raw observations." for f in files)
        return Stack(), tuple(unused)[:1]
    named = [file for file in files if _owner(file, path) == path.stem]
    nobodys = [file for file in files if not _owner(file, path)]
    found = []
    for file in [*named, *nobodys, *files][:MAX_FILES]:
        with suppress(*[InputError] * (file not in (named or nobodys)[:1])):
            found.append(_read(file, model))
    wrapped = model.original is not None and model.algorithm != "off-policy"
    found = [each for each in found if each.front or (wrapped and not model.normalised)]
    for each in sorted(found, key=lambda each: not each.proven):
        if each.proven or each.path in named:
            return _used(each)
    offered = list({each.path: each for each in found if each.path in nobodys}.values())
    alone = not any(other.stem != path.stem for other in path.parent.glob("*.zip"))
    uncheckable = model.last is None or model.algorithm == "ars" or not model.normalised
    if len(offered) == 1 and offered[0].as_old and wrapped and alone and uncheckable:
        return _used(offered[0], "Assumed that observations are")
    if offered:
        names = [each.path.name for each in offered] + ["none"] * (not model.normalised)
        raise Unclear(
            f"nothing shows that {names[0]} beside it holds this model's observation statistics",
            ("statistics",),
            [Reading(statistics=name) for name in names],
        )
    if model.normalised:
        raise InputError(f"it was trained on normalised observations, {_MISSING}")
    if wrapped:
        unless = "If that scaled only rewards, give --statistics none"
        raise InputError(f"it was trained inside a VecNormalize, {_MISSING}. {unless}")
    return Stack(), (FORGOTTEN,) if model.steps else ()


def forgotten() -> Unclear:
    """The question for a model that may have been normalised, and that does not land raw."""
    return Unclear(
        "saving it again erased any sign of whether its observations were normalised, and it "
        "seldom lands on raw ones. If it had a vecnormalize.pkl, put that beside it",
        ("statistics",),
        [Reading(statistics="none")],
    )
