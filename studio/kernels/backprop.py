"""Gradients and Adam, for ReLU networks with linear outputs, in the layout of `dense`."""

from math import sqrt

from studio.kernels.dense import TILE, WIDE, Stage, combine
from studio.kernels.jit import inline, kernel, routine
from studio.kernels.vectors import Vector, load, store, where, zeros
from studio.task import Array

MOMENTUM, SCALE_MEMORY = 0.9, 0.999  # Adam's two rates of forgetting


@inline
def _through_relu(trace: Array, slopes: Array, at: int, slope: Vector) -> None:
    store(slopes, at, where(load(trace, at, slope) > 0.0, slope, 0.0))


@inline
def _last_layer(
    stage: Stage,
    weights: Array,
    trace: Array,
    units: Array,
    errors: Array,
    slopes: Array,
    gradient: Array,
) -> None:
    width, tile = stage.target - stage.source, zeros(TILE)
    for at in range(stage.bias, stage.end, TILE):
        store(gradient, at, tile)
    for row in range(len(errors)):
        error, inputs = errors[row], row * trace.shape[1] + stage.source
        matrix = stage.matrix + units[row] * width
        gradient[0, stage.bias + units[row]] += error
        for k in range(0, width, TILE):
            more = load(trace, inputs + k, tile) * error
            store(gradient, matrix + k, load(gradient, matrix + k, tile) + more)
            _through_relu(trace, slopes, inputs + k, load(weights, matrix + k, tile) * error)


@inline
def _weight_slopes(
    zero: Vector, stage: Stage, unit: int, trace: Array, slopes: Array, gradient: Array
) -> None:
    rows, stride, column = len(trace), trace.shape[1], stage.target + unit
    bias = zero
    for row in range(rows):
        bias += load(slopes, row * stride + column, zero)
    store(gradient, stage.bias + unit, bias)
    for k in range(stage.inputs):
        slope = combine(zero, rows, trace, stage.source + k, stride, slopes, column, stride)
        store(gradient, stage.matrix + k * stage.padded + unit, slope)


@inline
def _input_slopes(
    zero: Vector, stage: Stage, unit: int, turned: Array, trace: Array, slopes: Array
) -> None:
    width = stage.target - stage.source
    for row in range(0, len(trace) * trace.shape[1], trace.shape[1]):
        slope = combine(zero, stage.outputs, slopes, row + stage.target, 1, turned, unit, width)
        _through_relu(trace, slopes, row + stage.source + unit, slope)


@routine
def backward(
    plan: Array,
    weights: Array,
    trace: Array,
    units: Array,
    errors: Array,
    slopes: Array,
    turned: Array,
    gradient: Array,
) -> None:
    """Fill `gradient` with that of Σ errors[r] * (output units[r] of row r of the trace).

    `slopes` is scratch space shaped like the trace, and `turned` is a flat one for any one matrix.
    """
    _last_layer(plan[len(plan) - 1], weights, trace, units, errors, slopes, gradient)
    for index in range(len(plan) - 2, -1, -1):
        stage = plan[index]
        wide = stage.padded // WIDE * WIDE
        for unit in range(0, wide, WIDE):
            _weight_slopes(zeros(WIDE), stage, unit, trace, slopes, gradient)
        for unit in range(wide, stage.padded, TILE):
            _weight_slopes(zeros(TILE), stage, unit, trace, slopes, gradient)
        if index == 0:
            break
        width = stage.target - stage.source
        for unit in range(stage.outputs):
            for k in range(stage.inputs):
                turned[unit * width + k] = weights[0, stage.matrix + k * stage.padded + unit]
        wide = width // WIDE * WIDE
        for unit in range(0, wide, WIDE):
            _input_slopes(zeros(WIDE), stage, unit, turned, trace, slopes)
        for unit in range(wide, width, TILE):
            _input_slopes(zeros(TILE), stage, unit, turned, trace, slopes)


@kernel
def adam_step(
    weights: Array, gradient: Array, momentum: Array, scale: Array, rate: float, count: int
) -> None:
    """Take the `count`-th step down the gradient."""
    rate *= sqrt(1 - SCALE_MEMORY ** float(count)) / (1 - MOMENTUM ** float(count))
    tile = zeros(TILE)
    for at in range(0, weights.size, TILE):
        slope = load(gradient, at, tile)
        first = load(momentum, at, tile) * MOMENTUM + slope * (1 - MOMENTUM)
        second = load(scale, at, tile) * SCALE_MEMORY + slope * slope * (1 - SCALE_MEMORY)
        # A dead unit's moments would decay into subnormal numbers, which some processors crawl on.
        store(momentum, at, where(abs(first) < 1e-20, 0.0, first))
        store(scale, at, max(second, 1e-30))
        store(weights, at, load(weights, at, tile) - first * rate / (sqrt(second) + 1e-8))
