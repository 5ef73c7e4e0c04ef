"""The forward pass of every network: for training, scoring, replay and the view of its mind.

A *plan* describes the layers. *Weights* hold one network a row, each layer's biases followed by its
matrix. A *trace* holds one example a row: the inputs, then each layer's outputs. Widths are
padded with zeros to whole tiles. A hidden layer's matrix is inputs by outputs, so that a vector
spans outputs. The last layer has few outputs, so its matrix lies the other way.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import sqrt
from typing import Any, Literal, get_args

import numpy as np
from numba import uint64

from studio.kernels.jit import inline, kernel, routine
from studio.kernels.maths import clamp, exp, normal_cdf, sigmoid, sincos, softplus, tanh
from studio.kernels.vectors import Vector, aligned_zeros, load, peek, store, total, where, zeros
from studio.task import Array

Activation = Literal[
    "linear", "relu", "tanh", "cos", "clip", "sigmoid", "elu", "leaky_relu", "silu",
    "selu", "gelu", "gelu_tanh", "softplus", "mish", "norm",
]  # fmt: skip
ACTIVATIONS: tuple[Activation, ...] = get_args(Activation)
LINEAR, RELU, TANH, COS, CLIP, SIGMOID, ELU, LEAKY_RELU, SILU = range(9)
SELU, GELU, GELU_TANH, SOFTPLUS, MISH, NORM = range(9, len(ACTIVATIONS))
LEAK = 0.01
SELU_ALPHA, SELU_SCALE = 1.67326324, 1.05070099
GELU_CUBIC, GELU_SCALE = 0.044715, 1.59576912  # gelu_tanh, written as a sigmoid
NORM_EPSILON = 1e-5  # `norm` gives a layer's outputs zero mean and unit variance

TILE = 16
WIDE = 4 * TILE  # four sums in flight hide the latency of each

type Stage = Any
"""One entry of a plan."""
_STAGE = np.dtype(
    [
        ("inputs", np.intp),
        ("outputs", np.intp),
        ("padded", np.intp),  # outputs, rounded up to whole tiles
        ("activation", np.intp),
        ("bias", np.intp),  # where it starts in a row of weights
        ("matrix", np.intp),
        ("end", np.intp),
        ("source", np.intp),  # where the inputs start in a row of the trace
        ("target", np.intp),
        ("transposed", np.intp),  # where the matrix starts among the transposed ones
    ]
)


def padded(size: int) -> int:
    return -(-size // TILE) * TILE


def make_plan(sizes: Sequence[int], activations: Sequence[Activation]) -> Array:
    stages: list[tuple[int, ...]] = []
    bias = source = transposed = 0
    for (inputs, outputs), activation in zip(pairwise(sizes), activations, strict=True):
        last = len(stages) == len(activations) - 1
        matrix, target = bias + padded(outputs), source + padded(inputs)
        end = matrix + (outputs * padded(inputs) if last else inputs * padded(outputs))
        code = ACTIVATIONS.index(activation)
        places = bias, matrix, end, source, target, transposed
        stages.append((inputs, outputs, padded(outputs), code, *places))
        bias, source, transposed = end, target, transposed + outputs * padded(inputs)
    return np.array(stages, _STAGE)


def layer_views(plan: Array, weights: Array) -> list[tuple[Array, Array]]:
    """Each layer's (networks, inputs, outputs) matrices and (networks, outputs) biases."""
    views = []
    for index, (inputs, outputs, _, _, bias, matrix, end, *_) in enumerate(plan.tolist()):
        block = weights[:, matrix:end]
        if index == len(plan) - 1:
            block = block.reshape(len(weights), outputs, -1).transpose(0, 2, 1)
        else:
            block = block.reshape(len(weights), inputs, -1)
        views.append((block[:, :inputs, :outputs], weights[:, bias : bias + outputs]))
    return views


def new_weights(plan: Array, networks: int) -> Array:
    return aligned_zeros(networks, int(plan["end"][-1]))


def new_trace(plan: Array, rows: int) -> Array:
    return aligned_zeros(rows, int(plan["target"][-1] + plan["padded"][-1]))


@inline
def combine(
    start: Vector,
    count: int,
    factors: Array,
    first: int,
    step: int,
    rows: Array,
    at: int,
    stride: int,
) -> Vector:
    """start + Σ factors[first + i * step] * rows[at + i * stride, and on], over i < count."""
    even, odd = start, start - start  # Two sums, so that each addition need not wait for the last.
    for _ in range(count // 2):
        even += peek(factors, first) * load(rows, at, start)
        odd += peek(factors, first + step) * load(rows, at + stride, start)
        first, at = first + 2 * step, at + 2 * stride
    if count % 2:
        even += peek(factors, first) * load(rows, at, start)
    return even + odd


@inline
def dot(left: Array, at: int, right: Array, other: int, count: int) -> float:
    """The dot product of two runs of numbers, each padded to whole tiles."""
    sums = zeros(TILE)
    for i in range(0, count, TILE):
        sums += load(left, at + i, sums) * load(right, other + i, sums)
    return total(sums)


@inline
def _units(
    like: Vector, stage: Stage, unit: int, weights: Array, members: Array, trace: Array, rows: Array
) -> None:
    """The sums of as many units as `like` is wide, for all the rows."""
    inputs, width, source, target = stage.inputs, stage.padded, stage.source, stage.target + unit
    bias, matrix = stage.bias + unit, stage.matrix + unit
    for row in rows:
        at, start = peek(members, row) * weights.shape[1], row * trace.shape[1]
        sums = load(weights, at + bias, like)
        sums = combine(sums, inputs, trace, start + source, 1, weights, at + matrix, width)
        store(trace, start + target, sums)


@inline
def _activated(code: int, x: Vector) -> Vector:
    if code == RELU:
        return max(x, 0.0)
    if code == TANH:
        return tanh(x)
    if code == COS:
        return sincos(x)[1]
    if code == CLIP:
        return clamp(x, -1.0, 1.0)
    if code == SIGMOID:
        return sigmoid(x)
    if code == ELU:
        return where(x > 0.0, x, exp(x) - 1.0)
    if code == LEAKY_RELU:
        return max(x, x * LEAK)
    if code == SELU:
        return where(x > 0.0, x, (exp(x) - 1.0) * SELU_ALPHA) * SELU_SCALE
    if code == GELU:
        return x * normal_cdf(x)
    if code == GELU_TANH:
        return x * sigmoid((x + x * x * x * GELU_CUBIC) * GELU_SCALE)
    if code == SOFTPLUS:
        return softplus(x)
    if code == MISH:
        return x * tanh(softplus(x))
    return x * sigmoid(x)


@inline
def moments(stage: Stage, trace: Array, row: int) -> tuple[float, float]:
    """The mean and the standard deviation by which `norm` scales a row's sums."""
    mean = variance = 0.0
    for unit in range(stage.target, stage.target + stage.outputs):
        mean += trace[row, unit] / stage.outputs
    for unit in range(stage.target, stage.target + stage.outputs):
        offset = trace[row, unit] - mean
        variance += offset * offset / stage.outputs
    return mean, sqrt(variance + NORM_EPSILON)


@routine
def _standardise(stage: Stage, trace: Array, rows: Array) -> None:
    for row in rows:
        mean, deviation = moments(stage, trace, row)
        for unit in range(stage.target, stage.target + stage.outputs):
            trace[row, unit] = (trace[row, unit] - mean) / deviation


@routine
def activate(stage: Stage, trace: Array, rows: Array) -> None:
    """Replace a layer's sums by its outputs."""
    code, width = stage.activation, stage.padded
    if code == NORM:
        _standardise(stage, trace, rows)
        return
    for row in rows:
        first = row * trace.shape[1] + stage.target
        for at in range(first, first + width, TILE):
            store(trace, at, _activated(code, load(trace, at, zeros(TILE))))


@routine
def hidden_layer(stage: Stage, weights: Array, members: Array, trace: Array, rows: Array) -> None:
    wide = stage.padded // WIDE * WIDE
    for unit in range(0, wide, WIDE):
        _units(zeros(WIDE), stage, unit, weights, members, trace, rows)
    for unit in range(wide, stage.padded, TILE):
        _units(zeros(TILE), stage, unit, weights, members, trace, rows)
    if stage.activation != LINEAR:
        activate(stage, trace, rows)


@routine
def last_layer(stage: Stage, weights: Array, members: Array, trace: Array, rows: Array) -> None:
    source, width = stage.source, stage.target - stage.source
    for unit in range(stage.outputs):
        bias, matrix, target = stage.bias + unit, stage.matrix + unit * width, stage.target + unit
        for row in rows:
            at, start = peek(members, row) * weights.shape[1], row * trace.shape[1]
            weighted = dot(trace, start + source, weights, at + matrix, width)
            trace[uint64(row), uint64(target)] = weighted + peek(weights, at + bias)
    if stage.activation != LINEAR:
        activate(stage, trace, rows)


@kernel
def forward(plan: Array, weights: Array, members: Array, trace: Array, rows: Array) -> None:
    """Fill in the given rows of the trace from their inputs, row r by network members[r]."""
    for index in range(len(plan) - 1):
        hidden_layer(plan[index], weights, members, trace, rows)
    last_layer(plan[len(plan) - 1], weights, members, trace, rows)


@inline
def best_action(values: Array, row: int, first: int) -> int:
    """Which of the four action values from values[row, first] is largest. Ties go to the first."""
    a, b, c, d = (
        values[row, first],
        values[row, first + 1],
        values[row, first + 2],
        values[row, first + 3],
    )
    later = max(c, d) > max(a, b)
    return 2 * later + (later & (d > c)) + ((not later) & (b > a))  # No branch to mispredict.
