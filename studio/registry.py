"""Puts the fast engine in Gymnasium's registry, without making every command import Gymnasium.

`gymnasium.make_vec("studio:...")` imports `studio` for this. That does nothing if `studio` was
imported first, so then the id is registered as soon as Gymnasium is imported.
"""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

ID = "LanderStudio/LunarLander-v3"


def _register(gymnasium: ModuleType) -> None:
    original = gymnasium.spec("LunarLander-v3")
    if ID not in gymnasium.registry:
        gymnasium.register(
            ID,
            original.entry_point,  # One lander gains nothing from vectors, so it is Gymnasium's.
            vector_entry_point="studio.sim.vector_env:make_vec",
            max_episode_steps=original.max_episode_steps,
            reward_threshold=original.reward_threshold,
        )


class _AfterImport:
    """An import hook. It finds Gymnasium as usual, and adds a step to loading it."""

    _searching = False

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != "gymnasium" or self._searching:
            return None
        self._searching = True
        try:
            spec = find_spec(name)
        finally:
            self._searching = False
        if spec:
            spec.loader = _Registering(spec.loader)  # type: ignore[assignment]
        return spec


class _Registering:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _register(module)


def register() -> None:
    if "gymnasium" in sys.modules:
        _register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _AfterImport())
