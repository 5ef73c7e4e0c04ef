"""Options are declared once. The form, `--set`, config files, sweeps and the docs read that."""

import re
import types
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from studio.errors import InputError

type Kind = Literal["bool", "int", "float", "choice", "list", "text"]


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return re.findall(r"[^\s,;x×()\[\]]+", value)
    return [value] if isinstance(value, int | float) else value


Listed = BeforeValidator(_as_list)
"""Lets a list option be typed as `32`, `32,16` or `32x16`."""

LayerSizes = Annotated[
    tuple[Annotated[int, Field(ge=1, le=2048)], ...], Listed, Field(max_length=8)
]


def option(default: Any, title: str, help: str, *, main: bool = False, **limits: Any) -> Any:
    """Declare an option. `main` ones show in the form at once, the rest under Advanced."""
    return Field(default, title=title, description=help, json_schema_extra={"main": main}, **limits)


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

    @property
    def allowed(self) -> str:
        """The range in words, or "" where any value of the kind will do."""
        if self.bounds.keys() == {"ge", "le"}:
            return f"{self.bounds['ge']:,} to {self.bounds['le']:,}"
        words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
        limits = (f"{words[name]} {bound:,}" for name, bound in self.bounds.items())
        return ", ".join(self.choices) or " and ".join(limits)


class Options(BaseModel):
    """A frozen group of options."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Build the group, or raise an InputError that names the first bad option."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            raise InputError(cause)
        key = str(problem["loc"][0])
        allowed = {item.key: item.allowed for item in cls.declared()}.get(key)
        if allowed and problem["type"].startswith(("greater", "less", "literal")):
            cause = f"allowed: {allowed}"
        cause = cause.replace("Input should", "it should").replace("Tuple should", "it should")
        given = values[key]
        shown = given if re.fullmatch(r"[-+.\d]+", str(given)) else repr(given)
        raise InputError(f"Option {key} cannot be {shown!s:.80} ({cause}).")

    @classmethod
    def declared(cls) -> tuple[Option, ...]:
        return tuple(_describe(key, field) for key, field in cls.model_fields.items())


def _describe(key: str, field: Any) -> Option:
    annotation = field.annotation
    optional = get_origin(annotation) in (Union, types.UnionType)
    if optional:
        annotation = get_args(annotation)[0]
    kinds: dict[object, Kind] = {
        bool: "bool", int: "int", float: "float", str: "text", Literal: "choice", tuple: "list"
    }  # fmt: skip
    kind = kinds[get_origin(annotation) or annotation]
    return Option(
        key=key,
        title=field.title,
        help=field.description,
        kind=kind,
        default=field.default,
        main=field.json_schema_extra["main"],
        optional=optional,
        choices=get_args(annotation) if kind == "choice" else (),
        bounds={
            name: getattr(limit, name)
            for name in ("ge", "gt", "le", "lt")
            for limit in field.metadata
            if hasattr(limit, name)
        },
    )
