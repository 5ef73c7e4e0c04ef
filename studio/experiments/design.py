"""What an experiment is to train, as users write it: variants times seeds."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from studio.consent import ConsentNeeded, is_code
from studio.errors import InputError
from studio.files import resource
from studio.lab.budget import BUDGET_KEYS, Settings, Stop, overlay, without_budget
from studio.lab.config import FILE_KEYS, Config, make_config, read_settings
from studio.options import keyed
from studio.task import Task
from studio.typed import OFF, find_name, is_off

MAX_CELLS = 10_000
VARIANT = "variant"
"""What the named variants are called where they stand beside axes."""

_METHOD = ("preset", "trainer")
_STRUCTURAL = frozenset((*_METHOD, *FILE_KEYS, *Stop.model_fields))
_NOT_RECIPE = frozenset((*Stop.model_fields, "seed"))
_encode = json.JSONEncoder(sort_keys=True).encode


def recipe(settings: Settings) -> str:
    """Equal for runs that differ only by seed and budget."""
    return _encode({k: v for k, v in settings.items() if k not in _NOT_RECIPE})


@dataclass(frozen=True, eq=False)
class Variant:
    """One setting, to be trained on several seeds."""

    name: str
    """The one that the user gave it, if any."""
    config: Config
    seeds: Sequence[int]
    typed: Settings
    """What the design says of it. The rest comes from its preset."""
    varied: Sequence[str]
    """The keys that the axes or its name set."""

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.config.settings()

    @property
    def point(self) -> dict[str, Any]:
        return {key: self.settings.get(key) for key in self.varied}


@dataclass(frozen=True)
class Design:
    """Every named variant at every combination of the axes, each on the same count of seeds.

    A variant's own settings lie over the axes, and those over `base`. A setting that only some of
    the trainers have applies to those. Seeds count up from `seed`, or from each value of its axis.
    """

    base: Settings = field(default_factory=dict)
    axes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    seeds: int = 1
    named: Mapping[str, Settings] = field(default_factory=dict)

    @property
    def dimensions(self) -> dict[str, Sequence[Any]]:
        """What tells the variants apart. The last varies fastest."""
        axes = {key: values for key, values in self.axes.items() if key != "seed"}
        return ({VARIANT: list(self.named)} if self.named else {}) | axes

    @property
    def variants(self) -> list[Variant]:
        """Raises an InputError for a bad design."""
        return self._expanded[0]

    @property
    def places(self) -> list[int]:
        """The variant at each combination of the dimensions. Equal combinations share one."""
        return self._expanded[1]

    @property
    def runs(self) -> int:
        return sum(len(variant.seeds) for variant in self.variants)

    def changed(
        self,
        settings: Settings | None = None,
        axes: Mapping[str, Sequence[Any]] | None = None,
        seeds: int | None = None,
        named: Mapping[str, Settings] | None = None,
    ) -> Design:
        """With these settings for every variant, and these axes and named variants too."""
        settings, axes = settings or {}, axes or {}
        kept = {
            name: _without(overlay(own, settings), settings) for name, own in self.named.items()
        }
        return Design(
            _layered(self.base, Task.implied_by([*settings, *axes]), settings),
            {**_without(self.axes, settings), **axes},
            self.seeds if seeds is None else seeds,
            {**kept, **(named or {})},
        )

    def frozen(self) -> Design:
        """With every setting spelled out, so that a later release's preset cannot change it."""
        if self.named or self.axes.keys() & _METHOD:
            return self
        first = self.variants[0].settings
        if self.axes.keys() & BUDGET_KEYS:
            first = without_budget(first) | {k: v for k, v in self.base.items() if k in BUDGET_KEYS}
        return replace(self, base=_without(first, self.axes))

    def with_files(self, change: Callable[[str, str], str]) -> Design:
        """With each ancestor and file of code passed, after its key, through a function."""

        def one(key: str, value: Any) -> Any:
            pilot = key == "start_from" and isinstance(value, str) and not is_off(value)
            return change(key, value) if pilot or is_code(value) else value

        def listed(key: str, values: Any) -> Any:
            return [one(key, v) for v in values] if isinstance(values, list | tuple) else values

        def layer(settings: Settings, each: Callable[[str, Any], Any] = one) -> dict[str, Any]:
            # Beside a trainer, a preset is only its title.
            keys = (*FILE_KEYS, *["preset"] * ("trainer" not in settings))
            return {k: each(k, v) if k in keys else v for k, v in settings.items()}

        named = {name: layer(own) for name, own in self.named.items()}
        return Design(layer(self.base), layer(self.axes, listed), self.seeds, named)

    def settings(self) -> dict[str, Any]:
        """As a file holds it."""
        axes = {k: [OFF if v is None else v for v in values] for k, values in self.axes.items()}
        named = {
            name: {key: OFF if value is None else value for key, value in own.items()}
            for name, own in self.named.items()
        }
        tables = {"axes": axes} | ({"variants": named} if named else {})
        return {**self.base, "seeds": self.seeds, **tables}

    def check_axes(self) -> None:
        """Refuse a bad design, or an axis that is switched off, as by `wind = false`."""
        variants = self.variants
        for key in self.axes:
            for other, needed in Task.implied_by([key]).items():
                if all(variant.settings[other] != needed for variant in variants):
                    raise InputError(
                        f"Axis {key} would give identical runs, because {other} is off. Turn "
                        f"{other} on, or leave it out.",
                        key=key,
                    )

    @cached_property
    def _expanded(self) -> tuple[list[Variant], list[int]]:
        self._check_size()
        axes = _without(self.axes, ["seed"])
        combinations = [
            (name, dict(zip(axes, values, strict=True)), own)
            for name, own in (self.named or {"": {}}).items()
            for values in product(*axes.values())
        ]
        # Variants of one family differ only in plain options, and are made from its first.
        structural = [key for key in axes if key in _STRUCTURAL]
        families = [(name, *(str(p[key]) for key in structural)) for name, p, _ in combinations]
        examples = dict(zip(families, combinations, strict=True))
        known = {f: _keys_of(_layered(self.base, p, own)) for f, (_, p, own) in examples.items()}
        anywhere = frozenset().union(*known.values())
        firsts: dict[tuple[str, ...], Variant] = {}
        variants: list[Variant] = []
        places: list[int] = []
        found: dict[Config, int] = {}
        for (name, point, own), family in zip(combinations, families, strict=True):
            variant = None
            if first := firsts.get(family):
                plain = (k for k in point if k in known[family] and k not in (*own, *structural))
                variant = _sibling(first, {key: point[key] for key in plain})
            variant = variant or self._variant(name, point, own, anywhere - known[family])
            firsts.setdefault(family, variant)
            places.append(found.setdefault(variant.config, len(variants)))
            if places[-1] == len(variants):
                variants.append(variant)
            elif (twin := variants[places[-1]].name) != name:
                raise InputError(f"Variants {twin!r} and {name!r} have the same settings.")
        return variants, places

    def _variant(
        self, name: str, point: Settings, own: Settings, others: Collection[str]
    ) -> Variant:
        layers = _without(self.base, others), _without(point, others), Task.with_implied(own)
        try:
            config = make_config(_layered(*layers))
            firsts = [config.run.seed]
            if "seed" in self.axes and "seed" not in own:
                firsts = [config.run.parse({"seed": seed}).seed for seed in self.axes["seed"]]
            seeds = [*dict.fromkeys(s + step for s in firsts for step in range(self.seeds))]
            if max(seeds) != config.run.seed:
                config.run.parse({"seed": max(seeds)})
        except InputError as error:
            if not name or isinstance(error, ConsentNeeded):
                raise
            raise InputError(f"In variant {name!r}: {error}", key=error.key) from error
        varied = [*layers[1] | dict(own), *self.axes.keys() & {"seed"}]
        return Variant(name, config, seeds, _layered(*layers), varied)

    def _check_size(self) -> None:
        if type(self.seeds) is not int or self.seeds < 1:
            raise InputError(f"Option seeds cannot be {self.seeds!r} (allowed: 1 or more).")
        for key, values in self.axes.items():
            if not isinstance(values, list | tuple) or not values:
                raise InputError(f"Axis {key} needs a list of values.")
        count = self.seeds * max(len(self.named), 1) * prod(map(len, self.axes.values()))
        if count > MAX_CELLS:
            raise InputError(
                f"This experiment has {count:,} cells, and the limit is {MAX_CELLS:,}."
            )


def _sibling(first: Variant, changes: Settings) -> Variant | None:
    """Several times quicker than parsing every setting again. None if a value is refused."""
    groups: dict[str, Any] = {}
    for name in "run", "task", "options", "objective":
        group = getattr(first.config, name)
        if options := [option for option in group.declared() if option.key in changes]:
            values = {key: getattr(group, key) for key in group.model_fields_set}
            try:
                values |= {option.key: option.read(changes[option.key]) for option in options}
                groups[name] = group.model_validate(values)
            except ValueError:
                return None
    return replace(first, config=replace(first.config, **groups), typed={**first.typed, **changes})


def _without(settings: Settings, keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in keys}


def _layered(first: Settings, *layers: Settings) -> dict[str, Any]:
    """A layer that names a preset means that preset's trainer too."""
    settings = dict(first)
    for layer in filter(None, layers):
        settings = overlay(_without(settings, ["trainer"] * ("preset" in layer)), layer)
    return settings


def _keys_of(settings: Settings) -> frozenset[str]:
    method = tuple((key, str(settings[key])) for key in _METHOD if key in settings)
    is_own = any(is_code(name) for _, name in method)  # A user's file can gain options.
    return (_method_keys.__wrapped__ if is_own else _method_keys)(method)


@cache
def _method_keys(method: tuple[tuple[str, str], ...]) -> frozenset[str]:
    groups = make_config(dict(method)).groups
    return frozenset(key for group in groups for key in type(group).model_fields)


def ready_designs() -> dict[str, Path]:
    """The experiments that come with the studio."""
    return {path.stem: path for path in sorted(resource("sweeps").glob("*.toml"))}


def is_design(settings: Settings) -> bool:
    return bool(settings.keys() & {"axes", "variants", "seeds"})


def read_design(path: Path) -> Design:
    """A config with any of `seeds`, `[axes]` and `[variants.NAME]`, or a ready one by name."""
    if not path.exists() and (name := find_name(str(path), ready := ready_designs())):
        path = ready[name]
    base = read_settings(path)
    axes, named, seeds = base.pop("axes", {}), base.pop("variants", {}), base.pop("seeds", 1)
    if not isinstance(axes, dict):
        raise InputError(f"In {path}: axes must be a table of lists.")
    if not isinstance(named, dict) or not all(isinstance(own, dict) for own in named.values()):
        raise InputError(f"In {path}: each variant needs a table of its own, as in [variants.big].")

    def beside(_: str, name: str) -> str:
        return str((path.parent / name).resolve()) if (path.parent / name).exists() else name

    named = {name: keyed(own) for name, own in named.items()}
    return Design(base, axes, seeds, named).with_files(beside)
