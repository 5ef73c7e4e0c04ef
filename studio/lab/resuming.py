"""Checks a run's folder against its checkpoint before training goes on."""

from dataclasses import replace
from pathlib import Path

from studio.errors import InputError
from studio.files import explained, write_file
from studio.lab.budget import BUDGET_KEYS, Settings, Stop, has_budget
from studio.lab.checkpoint import Checkpoint
from studio.lab.config import FILE_KEYS, Config, dump_settings, read_settings
from studio.lab.progress import Progress
from studio.lab.run import CHECKPOINTS, CONFIG, Run, stored_settings
from studio.typed import OFF


def resumed(run: Run, asked: Settings) -> tuple[Config, Checkpoint | None]:
    """The settings to go on with, and where from. `asked` holds new `Stop` options.

    A new budget is welcome. Any other change is refused, and then nothing has been written.
    """
    saved = run.checkpoint()
    if saved is None:
        _refuse_if_lost(run)
    progress = saved.progress if saved else Progress()
    config = run.trained_with(saved or Checkpoint(progress, None))
    preset = config.defaults.settings
    stop = config.stop
    if saved and (edited := _edited_stop(run, config, progress)):
        stop = stop.resumed(progress, edited, preset)
    stop = stop.resumed(progress, asked, preset) if asked or stop == config.stop else stop
    if saved:
        history = saved.history.columns()
        if stop != config.stop and (asked or edited):
            stop.refuse_overrun(progress, history)
        if stop.overrun(progress, history):  # A time limit took it past its preset's budget.
            stop = Stop(iterations=progress.iteration)
        _restore_inputs(run, saved)
    return replace(config, stop=stop), saved


def _refuse_if_lost(run: Run) -> None:
    damaged = any((run.folder / name).exists() for name in CHECKPOINTS)
    if damaged or run.has_results:
        raise InputError(
            f"Cannot resume {run.folder}: its checkpoints are {'damaged' if damaged else 'gone'}. "
            "Its champions and history still open. To repeat it, train a new run from its "
            f"{CONFIG}, or go on from its champion with the option start_from."
        )


def _edited_stop(run: Run, trained: Config, progress: Progress) -> Settings:
    """The stop options that the user has changed in the run's config."""
    path = run.folder / CONFIG
    if not path.exists():
        return {}
    try:
        written = read_settings(path)
        if not has_budget(written):
            written |= trained.stop.model_dump(include=set(BUDGET_KEYS))
        config = run.configured(trained.recipe() | _of_same_trainer(trained, written))
    except InputError as error:
        raise InputError(
            f"{error} Mend that file, or delete it to resume.", key=error.key
        ) from error
    before, now = trained.recipe(), config.recipe()
    for key in before | now:
        if before.get(key) != now.get(key):
            raise InputError(
                f"Cannot resume {run.folder}: its {CONFIG} says {_line(key, now)}, but it was "
                f"trained with {_line(key, stored_settings(trained))}. Only the budget can change. "
                f'Set that back, or train a new run with: lander-studio train "{path}"',
                key=key,
            )
    if config.stop in (trained.stop, trained.stop.repeating(progress)):
        return {}
    changed = {key for key, value in config.stop if value != getattr(trained.stop, key)}
    return config.stop.model_dump(include=changed | {*BUDGET_KEYS})


def _of_same_trainer(trained: Config, written: Settings) -> dict[str, object]:
    """Another trainer would find fault with this one's options, and hide the real change."""
    names = (Path(str(name)).name.lower() for name in (written.get("trainer"), trained.trainer))
    if "trainer" in written and len({*names}) > 1:
        raise InputError(
            f"Option trainer cannot be {written['trainer']!r}: this run's is {trained.trainer}.",
            key="trainer",
        )
    return {**written, "trainer": trained.trainer}


def _line(key: str, settings: Settings) -> str:
    return " ".join(dump_settings({key: settings.get(key, OFF)}).decode().split())


def _restore_inputs(run: Run, saved: Checkpoint) -> None:
    """Its own copy of an ancestor or of code is as much a setting as any in its config."""
    for key, name in FILE_KEYS.items():
        path, content = run.folder / name, saved.inputs.get(name)
        if content is not None and not path.exists():
            write_file(path, content)
        elif content is not None:
            with explained("open", path):
                if path.read_bytes().splitlines() != content.splitlines():
                    raise InputError(
                        f"Cannot resume {run.folder}: its {name} is not the one that it was "
                        "trained with. Move that file away to resume, or train a new run with it "
                        f"as {key}.",
                        key=key,
                    )
