"""The flags that say how a foreign file is to be read, made from their one declaration."""

import inspect
import shlex
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from studio.cli.flags import RunCode
from studio.formats.reading import Reading, Unclear
from studio.lab.pilots import open_pilot
from studio.options import Option
from studio.pilot import Pilot

MAX_ANSWERS = 4
_PLACEHOLDERS = {"list": "8,64,64,4", "text": "NAME"}


def _placeholder(option: Option) -> str:
    return "|".join(option.choices[1:]) or _PLACEHOLDERS[option.kind]


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Add a flag for each option of a `Reading`, for `open_as_told`, and `--run-code`."""
    flags = [
        inspect.Parameter(
            option.key,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                str | None,
                typer.Option(
                    metavar=_placeholder(option), help=f"For imported weights. {option.help}"
                ),
            ],
        )
        for option in Reading.declared()
    ]
    flags.append(
        inspect.Parameter(
            "run_code", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=RunCode
        )
    )

    @wraps(command)
    def extended(**values: Any) -> None:
        command(**{key: values[key] for key in values if key in signature.parameters})

    signature = inspect.signature(command)
    extended.__signature__ = signature.replace(  # type: ignore[attr-defined]
        parameters=[*signature.parameters.values(), *flags]
    )
    extended.__annotations__ = command.__annotations__ | {f.name: f.annotation for f in flags}
    return extended


def open_as_told(path: str, context: typer.Context) -> Pilot:
    given = {key: context.params[key] for key in Reading.model_fields if context.params[key]}
    try:
        return open_pilot(path, Reading.parse(given))
    except Unclear as error:
        wanted = [option for option in Reading.declared() if option.key in error.needed]
        flags = " ".join(f"--{option.key} {_placeholder(option)}" for option in wanted)
        answers = [
            shlex.join(w for k, v in a.said.items() if k in error.needed for w in (f"--{k}", v))
            for a in error.answers[:MAX_ANSWERS]
        ]
        likeliest = f". Likeliest first: {'; '.join(answers)}" if answers else ""
        raise Unclear(f"{error} Flags: {flags}{likeliest}") from error
