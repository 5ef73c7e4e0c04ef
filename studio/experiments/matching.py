"""Finds each stored cell's place in a design by the settings that made it, never by its number.

So a design may grow, or change its budget. Any change that would relabel a run is refused.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from studio.errors import InputError
from studio.experiments.design import Design, Variant, recipe
from studio.experiments.inputs import located, portable
from studio.experiments.labels import shown
from studio.experiments.records import Record, stop_of
from studio.lab.budget import BUDGET_KEYS, Settings, Stop
from studio.lab.config import FILE_KEYS, make_config

type Slot = tuple[int, int]
"""A variant's index, and a seed."""


def slots_of(variants: Sequence[Variant]) -> list[Slot]:
    return [(index, seed) for index, variant in enumerate(variants) for seed in variant.seeds]


def match(
    folder: Path, design: Design, records: Mapping[int, Record]
) -> tuple[list[Variant], dict[Slot, Record]]:
    """The design's variants, and the record of each slot that has one."""
    matcher = _Matcher(folder, design)
    known = [matcher.complete(r) for r in records.values() if r.settings and not r.left]
    keyed = [(recipe(record.settings or {}), record) for record in known]
    matcher.trained = {key for key, _ in keyed}
    keyed = [(matcher.recognise(key, record), record) for key, record in keyed]
    waiting = [pair for pair in keyed if not matcher.place(*pair, same_budget=True)]
    for key, record in waiting:
        if not matcher.place(key, record, same_budget=False) and not _failed(record):
            raise matcher.refusal(key, record)
    return matcher.variants, matcher.found


def _failed(record: Record) -> bool:
    """A setting that could not be trained may be taken out."""
    return bool(record.result and record.result.error)


class _Matcher:
    def __init__(self, folder: Path, design: Design) -> None:
        self._folder, self._design = folder, design
        self.variants = list(design.variants)
        self.found: dict[Slot, Record] = {}
        self.trained: set[str] = set()
        self._slots = slots_of(self.variants)
        self._wanted = set(self._slots)
        self._stops = [stop_of(variant.settings) for variant in self.variants]
        self._by_recipe: dict[str, list[int]] = {}
        self._known_as: dict[str, str] = {}
        for index in range(len(self.variants)):
            self._by_recipe.setdefault(recipe(self._settings(index)), []).append(index)

    def complete(self, record: Record) -> Record:
        """A run's own config names only its copies of files. Its number tells of which."""
        settings = record.settings or {}
        if record.listed or not (
            keys := [key for key in FILE_KEYS if Path(settings.get(key, "")).is_absolute()]
        ):
            return record
        index, _ = self._slots[min(record.number, len(self._slots)) - 1]
        wanted = self._settings(index)
        sources = {key: wanted[key] for key in (*keys, "preset") if key in wanted}
        return replace(record, settings={**settings, **sources})

    def recognise(self, key: str, record: Record) -> str:
        """The recipe under which today's design has these stored settings, if it does."""
        if key in self._by_recipe:
            return key
        if key not in self._known_as:
            settings = self._today(record)
            self._known_as[key] = today = recipe(settings)
            self.trained.add(today)
            if today not in self._by_recipe:
                self._adopt(settings)
        if self._known_as[key] not in self._by_recipe and not _failed(record):
            raise self.refusal(self._known_as[key], record)
        return self._known_as[key]

    def place(self, key: str, record: Record, *, same_budget: bool) -> bool:
        settings = record.settings or {}
        stop, seed = stop_of(settings), settings.get("seed", 0)
        for index in self._by_recipe.get(key, ()):
            slot = index, seed
            if slot not in self._wanted:
                continue
            if same_budget and stop == self._stops[index]:
                self.found.setdefault(slot, record)
                return True
            if not same_budget and slot not in self.found:
                self._refuse_less(record, self._stops[index])
                self.found[slot] = record
                return True
        # The first release could train a seed twice, and only one of the two counts.
        taken = ((index, seed) in self.found for index in self._by_recipe.get(key, ()))
        return not (same_budget or record.listed) and any(taken)

    def refusal(self, key: str, record: Record) -> InputError:
        stored = self._today(record)
        if indices := self._by_recipe.get(key):
            if not any((index, stored["seed"]) in self._wanted for index in indices):
                return InputError(
                    f"cell-{record.number:03} was trained with seed {stored['seed']}, which "
                    "options seed and seeds now leave out. Put them back: seeds can be added, but "
                    "not taken away.",
                    key="seeds",
                )
            stop = self._stops[indices[0]]
            name = next(k for k, v in stop_of(stored).items() if v != stop[k])
        else:
            name = min((self._differences(i, stored) for i in range(len(self.variants))), key=len)[
                0
            ]
        return InputError(
            f"cell-{record.number:03} was trained with {name} {shown(stored.get(name)) or 'none'}, "
            f"which the experiment no longer has. Put {name} back. To try another value, add it "
            "as a variant or to an axis, or start a new experiment.",
            key=name,
        )

    def _today(self, record: Record) -> Settings:
        """Its settings, with any options that are newer than it."""
        config = make_config(located(record.settings or {}, self._folder))
        return portable(config.settings(), self._folder)

    def _settings(self, index: int) -> Settings:
        return portable(self.variants[index].settings, self._folder)

    def _differences(self, index: int, stored: Settings) -> list[str]:
        settings = self._settings(index)
        keys = (k for k in {**stored, **settings} if k not in (*Stop.model_fields, "seed"))
        return [key for key in keys if stored.get(key) != settings.get(key)]

    def _adopt(self, stored: Settings) -> None:
        """Where a preset has changed under a design that leans on it, the stored settings stand."""
        if "trainer" in self._design.base:  # It spells out every setting.
            return
        fitting = {
            before: keys
            for before, (index, *_) in self._by_recipe.items()
            if before not in self.trained
            and not self.variants[index].typed.keys() & (keys := self._differences(index, stored))
        }
        if not fitting:
            return
        before = min(fitting, key=lambda each: len(fitting[each]))
        self._by_recipe[recipe(stored)] = indices = self._by_recipe.pop(before)
        for index in indices:
            variant = self.variants[index]
            kept = located({key: stored.get(key) for key in fitting[before]}, self._folder)
            config = make_config(variant.settings, kept)
            self.variants[index] = replace(variant, config=config)

    @staticmethod
    def _refuse_less(record: Record, stop: Settings) -> None:
        for key in BUDGET_KEYS:
            done = record.stop and not _failed(record) and record.stop[key]
            if done and stop[key] and stop[key] < done:
                raise InputError(
                    f"Option {key} cannot be {stop[key]:,}: cell-{record.number:03} has finished "
                    f"{done:,}. Give at least that, or start a new experiment.",
                    key=key,
                )
