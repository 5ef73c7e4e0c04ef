"""The user's code in a run: its copies in the run's folder, and how a session gets at it."""

import inspect
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from studio import consent
from studio.errors import InputError, RewardError
from studio.files import write_file
from studio.halt import NEVER, Halt
from studio.lab.config import FILE_KEYS, LIVE, Config
from studio.lab.run import DESCRIPTION
from studio.objective import RewardFunction, Transitions, checked_rewards
from studio.task import Array
from studio.trainers import TRAINERS
from studio.trainers.base import Trainer
from studio.usercode.host import Host, Watchdog
from studio.usercode.source import Source, return_place
from studio.usercode.trainers import (
    AnyTrainer,
    Guarded,
    StandIn,
    code_paths,
    describe,
    load_trainer,
)


@dataclass(frozen=True)
class LiveCode:
    """Objects of the caller's own process, which is where they then run."""

    reward: RewardFunction | None = None
    trainer: AnyTrainer | None = None

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def settings(self) -> dict[str, str]:
        named = {key: code for key, code in vars(self).items() if code}
        return {k: LIVE + getattr(v, "__qualname__", type(v).__name__) for k, v in named.items()}

    def refuse_unless_for(self, config: Config) -> None:
        given, settings = self.settings(), config.settings()
        for key in vars(self):
            wanted = str(settings.get(key))
            if (wanted.startswith(LIVE) or key in given) and given.get(key) != wanted:
                name = wanted.removeprefix(LIVE)
                raise InputError(
                    f"This run's {key} is {name}, from a Python program. Pass it as {key}={name} "
                    "to studio.train or studio.resume."
                    if wanted.startswith(LIVE)
                    else f"This run's {key} is {name}, and cannot be changed.",
                    key=key,
                )


NO_LIVE_CODE = LiveCode()


def paths_of(config: Config) -> list[Path]:
    """Of the user's code that a run executes. Raises `ConsentNeeded` for any that may not run."""
    reward = [consent.require(config.files["reward"])] if consent.is_code(config.reward) else []
    return reward + ([] if config.trainer in TRAINERS else code_paths(config.trainer))


def as_now_written(config: Config, live: LiveCode) -> Config:
    """Check a new run's code by loading it, and take up any options that its trainer has gained."""
    live.refuse_unless_for(config)
    if config.reward and not live.reward:
        check_reward(config.reward)
    if config.trainer in TRAINERS or live.trainer:
        return config
    describe(config.trainer)
    return Config.parse(config.settings())


def check_reward(path: str, halt: Halt = NEVER) -> None:
    source = Source.read(Path(path))
    host = Host(_RewardCheck, [source.path])
    try:
        host.call("load", source, halt=halt)
    finally:
        host.close()


class _RewardCheck:
    def __init__(self, _: Watchdog) -> None: ...

    def load(self, source: Source) -> None:
        source.function(source.run(), "reward", "step")


def keep_copies(config: Config, live: LiveCode, folder: Path) -> None:
    for key, path in config.files.items():
        if consent.is_code(path):
            content, copy = Source.read(path).content, folder / FILE_KEYS[key]
            if copy.exists() and copy.read_bytes() != content:
                raise InputError(
                    f"{folder} already holds another {copy.name}. Choose another folder."
                )
            write_file(copy, content)
            consent.allow(copy)
    for key, code in vars(live).items():
        with suppress(OSError, TypeError):  # Python does not know the text of every function.
            write_file(folder / f"{key}.txt", inspect.getsource(code).encode())
    if issubclass(config.kind, StandIn):
        write_file(folder / DESCRIPTION, config.kind.description.model_dump_json(indent=2).encode())


def real_trainer(config: Config, live: LiveCode, made: Trainer[Any]) -> Trainer[Any]:
    """`made` is only a stand-in if the trainer is the user's."""
    if config.trainer in TRAINERS:
        return made
    return Guarded(live.trainer or load_trainer(config.trainer), made)


def reward_function(config: Config, live: LiveCode) -> RewardFunction | None:
    if not config.reward:
        return None
    if not (function := live.reward):
        source = Source.read(Path(config.reward))
        function = source.function(source.run(), "reward", "step")

    def reward(step: Transitions) -> Array:
        try:
            return checked_rewards(function(step), step)
        except RewardError as error:
            raise RewardError(f"{return_place(function, config.reward or '')}: {error}") from None

    return reward
