"""Options are declared once. The form, `--set`, config files, sweeps and the docs read that."""

import operator
import re
import types
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from studio.errors import InputError
from studio.ranges import Range, split_range
from studio.typed import (
    as_key,
    check_name,
    find_name,
    is_off,
    plain_integer,
    plain_real,
    split_list,
)

type Kind = Literal["bool", "int", "float", "choice", "list", "text", "range"]


Listed = BeforeValidator(lambda value: [value] if isinstance(value, int | float) else value)
"""Lets a list option be given as one number."""

LayerSizes = Annotated[
    tuple[Annotated[int, Field(ge=1, le=2048)], ...], Listed, Field(max_length=8)
]


@dataclass(frozen=True)
class When:
    """A condition on a run's settings."""

    words: str
    """To follow "It has an effect only"."""
    holds: Callable[[Mapping[str, Any]], bool]


def option(
    default: Any,
    title: str,
    help: str,
    *,
    main: bool = False,
    only_if: When | None = None,
    implies: Mapping[str, object] | None = None,
    **limits: Any,
) -> Any:
    """Declare an option. `main` ones show in the form at once, the rest under Advanced.

    `only_if` says when it has an effect, so that the form can disable it at other times. `implies`
    holds what giving this option says of others that were not given.
    """
    extra: dict[str, Any] = {"main": main, "only_if": only_if, "implies": implies or {}}
    return Field(default, title=title, description=help, json_schema_extra=extra, **limits)


@dataclass(frozen=True)
class Option:
    """One declaration, in the terms that a form or a reference page needs."""

    key: str
    title: str
    help: str
    kind: Kind
    default: Any
    main: bool
    optional: bool
    choices: tuple[str, ...]
    bounds: Mapping[str, float]
    """Any of `ge`, `gt`, `le` and `lt`."""
    whole: bool
    """Whether it, or each item of its list, is an integer."""
    only_if: When | None
    implies: Mapping[str, Any]

    @property
    def allowed(self) -> str:
        """The range in words, or "" where any value of the kind will do."""
        if self.bounds.keys() == {"ge", "le"}:
            return f"{self.bounds['ge']:,} to {self.bounds['le']:,}"
        words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
        limits = (f"{words[name]} {bound:,}" for name, bound in self.bounds.items())
        return ", ".join(self.choices) or " and ".join(limits)

    def read(self, value: object) -> object:
        """What a typed value means, not yet checked. Raises a ValueError if that is unclear."""
        if self.optional and is_off(value):
            return None
        if self.kind == "choice":
            return find_name(value, self.choices) or value
        if self.kind == "range":
            value = split_range(value) if isinstance(value, str) else value
            return [*map(self._number, value)] if isinstance(value, list) else self._number(value)
        if self.kind == "list":
            if isinstance(value, str):
                value = [] if is_off(value) else split_list(value)
            return [*map(self._number, value)] if isinstance(value, list | tuple) else value
        return self._number(value) if self.kind in ("int", "float") else value

    def _number(self, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError("it should be a number")
        if not isinstance(value, str):
            return value
        return plain_integer(value) if self.whole else plain_real(value, self._within_bounds)

    def _within_bounds(self, number: float) -> bool:
        if self.kind == "list":  # Lists of real numbers hold rates and widths, never thousands.
            return abs(number) < 1000
        return all(getattr(operator, name)(number, bound) for name, bound in self.bounds.items())

    def refusal(self, given: object, cause: str) -> InputError:
        shown = given if re.fullmatch(r"[-+.\d]+", str(given)) else repr(given)
        return InputError(f"Option {self.key} cannot be {shown!s:.80} ({cause}).", key=self.key)


class Options(BaseModel):
    """A frozen group of options."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Build the group from typed or exact values, or raise an InputError for the first bad."""
        options, given = _declared(cls), keyed(values)
        meant = {}
        for key, value in given.items():
            item = options[check_name("option", key, options)]
            try:
                meant[key] = item.read(value)
            except ValueError as error:
                raise item.refusal(value, str(error)) from None
        try:
            return cls.model_validate(meant)
        except ValidationError as error:
            problem = error.errors()[0]
        if isinstance(raised := problem.get("ctx", {}).get("error"), InputError):
            raise raised
        cause = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            raise InputError(cause)
        item = options[str(problem["loc"][0])]
        if item.allowed and problem["type"].startswith(("greater", "less", "literal")):
            cause = f"allowed: {item.allowed}"
        cause = cause.replace("Input should", "it should").replace("Tuple should", "it should")
        raise item.refusal(given.get(item.key), cause)

    @classmethod
    def picked(cls, settings: Mapping[str, Any]) -> Self:
        """`parse`, of those settings that belong to this group."""
        return cls.parse({key: settings[key] for key in cls.model_fields if key in settings})

    @classmethod
    def declared(cls) -> tuple[Option, ...]:
        return tuple(_declared(cls).values())

    @classmethod
    def implied_by(cls, keys: Iterable[str]) -> dict[str, Any]:
        """What giving these options says of the others, as a wind strength says there is wind."""
        options, given = _declared(cls), [*map(as_key, keys)]
        implied = (options[key].implies for key in given if key in options)
        return {key: value for each in implied for key, value in each.items() if key not in given}

    @classmethod
    def with_implied(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {**cls.implied_by(given), **given}

    @model_validator(mode="before")
    @classmethod
    def _imply(cls, values: Any) -> Any:
        return cls.with_implied(values) if isinstance(values, Mapping) else values


def keyed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings under their keys' proper spelling."""
    values: dict[str, Any] = {}
    for name, value in settings.items():
        if (key := as_key(name)) in values:
            raise InputError(f"Option {key} is given twice, in different spellings.", key=key)
        values[key] = value
    return values


@cache
def _declared(group: type[Options]) -> dict[str, Option]:
    return {key: _describe(key, field) for key, field in group.model_fields.items()}


def _item_type(annotation: Any) -> Any:
    item = get_args(annotation)[0]
    return get_args(item)[0] if get_origin(item) is Annotated else item


def _describe(key: str, field: Any) -> Option:
    annotation = field.annotation
    if Range in get_args(annotation):
        annotation = Range
    optional = get_origin(annotation) in (Union, types.UnionType)
    if optional:
        annotation = get_args(annotation)[0]
    kinds: dict[object, Kind] = {
        bool: "bool", int: "int", float: "float", str: "text", Literal: "choice", tuple: "list",
        Range: "range",
    }  # fmt: skip
    kind = kinds[get_origin(annotation) or annotation]
    return Option(
        key=key,
        title=field.title or key.replace("_", " ").capitalize(),
        help=field.description or "",
        kind=kind,
        default=field.default,
        whole=kind == "int" or (kind == "list" and _item_type(annotation) is int),
        **(field.json_schema_extra or option(None, "", "").json_schema_extra),
        optional=optional,
        choices=get_args(annotation) if kind == "choice" else (),
        bounds={
            name: getattr(limit, name)
            for name in ("ge", "gt", "le", "lt")
            for limit in field.metadata
            if hasattr(limit, name)
        },
    )
