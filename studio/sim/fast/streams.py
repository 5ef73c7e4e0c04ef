"""Each lander's random numbers: the very stream that Gymnasium draws for the same seed.

NumPy seeds the PCG64 generator, and kernels carry it on from a row of plain integers.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint64
from numba.extending import intrinsic

from studio.kernels.jit import inline
from studio.task import Array

type Stream = Any
"""One entry of an array of STREAM."""
STREAM = np.dtype(
    [(name, np.uint64) for name in ("high", "low", "step_high", "step_low", "has_half", "half")]
)

_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645


def stream_of(generator: np.random.Generator) -> tuple[int, ...]:
    state = generator.bit_generator.state["state"]
    return *divmod(state["state"], 2**64), *divmod(state["inc"], 2**64), 0, 0


@lru_cache(maxsize=8192)  # Validation flies the same seeds again and again.
def _seeded(seed: int) -> tuple[int, ...]:
    return stream_of(np.random.default_rng(seed))


def streams_for(seeds: Array) -> Array:
    distinct, places = np.unique(seeds, return_inverse=True)
    return np.array([_seeded(seed) for seed in distinct.tolist()], STREAM)[places]


@intrinsic
def _next_state(_: Any, high: Any, low: Any, step_high: Any, step_low: Any) -> Any:
    """state * multiplier + step in 128 bits, as its high and low halves."""
    wide, word = ir.IntType(128), ir.IntType(64)

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        state, step = (
            builder.or_(builder.shl(builder.zext(top, wide), wide(64)), builder.zext(rest, wide))
            for top, rest in (args[:2], args[2:])
        )
        state = builder.add(builder.mul(state, wide(_MULTIPLIER)), step)
        halves = builder.trunc(builder.lshr(state, wide(64)), word), builder.trunc(state, word)
        return context.make_tuple(builder, sig.return_type, halves)

    return types.UniTuple(uint64, 2)(high, low, step_high, step_low), emit


@inline
def _word(stream: Stream) -> int:
    stream.high, stream.low = _next_state(
        stream.high, stream.low, stream.step_high, stream.step_low
    )
    mixed, turn = stream.high ^ stream.low, stream.high >> uint64(58)
    return (mixed >> turn) | (mixed << ((uint64(64) - turn) & uint64(63)))


@inline
def uniform(stream: Stream, low: float, high: float) -> float:
    return low + (high - low) * (int(_word(stream) >> uint64(11)) * 2.0**-53)


@inline
def integer(stream: Stream, low: int, high: int) -> int:
    """Lemire's method on half a word at a time, which is how NumPy draws from a small range."""
    while True:
        if stream.has_half:
            half = stream.half
        else:
            word = _word(stream)
            half, stream.half = word & uint64(0xFFFFFFFF), word >> uint64(32)
        stream.has_half = not stream.has_half
        scaled = np.int64(half) * (high - low)
        if scaled % 2**32 >= 2**32 % (high - low):
            return low + int(scaled >> 32)
