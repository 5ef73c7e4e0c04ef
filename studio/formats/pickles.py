"""Pickles, read as data. Nothing that one names is ever imported or called.

A pickle is a program for a small stack machine. This machine builds plain containers as usual, but
where the program says to call something, it only writes down a `Call`. `pickled_arrays` then knows
what a few of those calls would have made.
"""

import pickletools
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, Any

from studio.errors import InputError

MAX_INSTRUCTIONS = 5_000_000

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERALS = {
    "INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT",
    "STRING", "BINSTRING", "SHORT_BINSTRING", "UNICODE", "BINUNICODE", "SHORT_BINUNICODE",
    "BINUNICODE8", "BINBYTES", "SHORT_BINBYTES", "BINBYTES8", "BYTEARRAY8",
}  # fmt: skip


@dataclass(frozen=True)
class Name:
    """A class or function that the pickle refers to."""

    dotted: str


@dataclass(eq=False, repr=False)
class Call:
    """An object that the pickle wanted made, and what it wanted put into it."""

    name: str
    args: tuple[Any, ...]
    state: Any = None
    items: dict[str, Any] = field(default_factory=dict)
    values: list[Any] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Pickled:
    root: Any
    references: list[Call]
    """Its persistent ids, which stand for data kept outside it."""


def as_key(value: object) -> str:
    """Keys become short strings, because hashing a hostile tuple may never end."""
    if isinstance(value, str):
        return value[:200]
    return str(value) if isinstance(value, int) and value.bit_length() < 64 else f"#{id(value)}"


def _fill(target: Any, flat: list[Any]) -> Any:
    items = target.items if isinstance(target, Call) else target
    items.update(zip(map(as_key, flat[::2]), flat[1::2], strict=True))
    return target


def _call(function: Any, args: Any) -> Call:
    if not isinstance(args, tuple):
        raise ValueError("arguments must be a tuple")
    if isinstance(function, Call) and function.name == "a reference":
        function = function.args[0][1]  # Torch's older container keeps a class with its source.
    return Call(function.dotted if isinstance(function, Name) else "an object", args)


def unpickle(stream: IO[bytes]) -> Pickled:
    """Read one pickle, and leave the stream just after it."""
    stack: list[Any] = []
    outer: list[list[Any]] = []
    memo: dict[int, Any] = {}
    references: list[Call] = []

    def take(count: int) -> list[Any]:
        return [stack.pop() for _ in range(count)][::-1]

    arg: Any
    for opcode, arg, _ in islice(pickletools.genops(stream), MAX_INSTRUCTIONS):
        code, marked = opcode.name, []
        if pickletools.markobject in opcode.stack_before:
            marked, stack = stack, outer.pop()
        match code:
            case _ if code in _LITERALS:
                stack.append(arg)
            case "MEMOIZE" | "PUT" | "BINPUT" | "LONG_BINPUT":
                memo[len(memo) if arg is None else arg % 2**32] = stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                stack.append(memo[arg])
            case _ if code in _CONSTANTS:
                stack.append(_CONSTANTS[code])
            case "MARK":
                outer.append(stack)
                stack = []
            case "TUPLE" | "FROZENSET":
                stack.append(tuple(marked))
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(take(int(code[-1]))))
            case "LIST" | "EMPTY_LIST" | "EMPTY_SET":
                stack.append(marked)
            case "DICT" | "EMPTY_DICT":
                stack.append(_fill({}, marked))
            case "APPEND" | "APPENDS" | "ADDITEMS":
                added = take(1) if code == "APPEND" else marked
                (stack[-1].values if isinstance(stack[-1], Call) else stack[-1]).extend(added)
            case "SETITEM" | "SETITEMS":
                added = take(2) if code == "SETITEM" else marked
                _fill(stack[-1], added)
            case "GLOBAL" | "STACK_GLOBAL":
                stack.append(Name(".".join(map(as_key, arg.split(" ", 1) if arg else take(2)))))
            case "REDUCE" | "NEWOBJ" | "NEWOBJ_EX":
                stack.append(_call(*take(len(opcode.stack_before))[:2]))
            case "INST":
                stack.append(Call(as_key(arg).replace(" ", "."), tuple(marked)))
            case "OBJ":
                stack.append(_call(marked[0], tuple(marked[1:])))
            case "BUILD":
                state = stack.pop()
                if isinstance(stack[-1], Call):
                    stack[-1].state = state
            case "BINPERSID":
                references.append(Call("a reference", (stack.pop(),)))
                stack.append(references[-1])
            case "POP":
                (stack or outer).pop()
            case "DUP":
                stack.append(stack[-1])
            case "PROTO" | "FRAME" | "POP_MARK":
                pass
            case "STOP":
                return Pickled(stack.pop(), references)
            case _:
                raise ValueError(f"the instruction {code} has no place in a file of weights")
    raise InputError(
        f"its pickle is longer than the limit of {MAX_INSTRUCTIONS:,} instructions. Save the "
        "weights alone, without logs or a replay buffer"
    )
