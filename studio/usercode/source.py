"""Runs a user's file as a module, and points at its lines when something goes wrong."""

import dis
import re
import sys
import traceback
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Literal

from studio import consent
from studio.errors import InputError, StudioError
from studio.files import explained

MAX_BYTES = 10**7


def read_code(path: Path) -> bytes:
    with explained("open", path), path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"Cannot open {path}: it is over 10 MB, the limit for code.")
    return content


def role_of(path: Path) -> Literal["pilot", "reward", "trainer"]:
    """What a file is meant as, going by its text alone."""
    text = read_code(path).decode("utf-8-sig", "replace")
    if re.search(r"^(def +)?act\b", text, re.MULTILINE):
        return "pilot"
    if re.search(r"^class .*\(.*(Trainer|Evolution)\b", text, re.MULTILINE):
        return "trainer"
    return "reward" if re.search(r"^(def +)?reward\b", text, re.MULTILINE) else "pilot"


@dataclass(frozen=True)
class Source:
    """A file as it was when it was read, whatever is saved over it later."""

    path: Path
    content: bytes

    @staticmethod
    def read(path: Path) -> Source:
        """Raises `ConsentNeeded` unless the user has allowed this file."""
        content = read_code(path)
        return Source(consent.require(path).absolute(), content)

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.path, self.content)

    @cached_property
    def _code(self) -> CodeType:
        try:
            return compile(self.content, self.path, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise InputError(f"{place(self.path, error.lineno)}: {error.msg}.") from None

    def run(self) -> ModuleType:
        """A fresh module each time. Only a `Host` calls this."""
        module = ModuleType(f"_users_{self.path.stem}")
        module.__file__ = str(self.path)
        sys.modules[module.__name__] = module  # Dataclasses and pydantic look it up.
        try:
            exec(self._code, vars(module))
        except (Exception, SystemExit) as error:
            raise InputError(blame(error, [self.path]) or str(error)) from None
        return module

    def function(self, module: ModuleType, name: str, argument: str) -> Callable[[Any], Any]:
        if not callable(found := getattr(module, name, None)):
            raise InputError(f"{self.path} needs a function {name}({argument}), and has none.")
        return found


def place(path: Path | str, line: int | str | None) -> str:
    return f"{path}, line {line}" if line else str(path)


def blame(error: BaseException, paths: Collection[Path]) -> str | None:
    """The message for an error that passed through one of these files, at its last line there."""
    frames = traceback.extract_tb(error.__traceback__)
    if not (own := [frame for frame in frames if Path(frame.filename) in paths]):
        return None
    kind = "" if isinstance(error, StudioError) else f"{type(error).__name__}: "
    return f"{place(own[-1].filename, own[-1].lineno)}: {kind}{error}".rstrip(": ")[:2000]


def return_place(function: Callable[..., Any], fallback: Path | str) -> str:
    """Where a function returns: its one `return`, or else its first line."""
    if not (code := getattr(function, "__code__", None)):
        return str(fallback)
    lines = {op.line_number for op in dis.get_instructions(code) if op.opname == "RETURN_VALUE"}
    return place(code.co_filename, lines.pop() if len(lines) == 1 else code.co_firstlineno)
