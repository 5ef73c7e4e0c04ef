"""One network on a batch of examples: its outputs, and the gradients of any loss on them.

A *tape* is three traces, in the layout of `dense`. To differentiate a loss: put the inputs in
VALUES, call `forward_batch`, put the loss's gradient by each output in DELTAS, and call `backward`.
`add_gradient` then gives the gradient by the weights. The outputs equal `dense.forward`'s exactly.

`rows` counts from 0, as `np.arange` gives it. Weights and gradients are one packed row each.
"""

from math import pi, sqrt

from studio.kernels import dense
from studio.kernels.dense import TILE, Stage, activate, dot, moments, new_trace
from studio.kernels.jit import inline, kernel, routine
from studio.kernels.maths import exp, normal_cdf, sigmoid, sincos, softplus, tanh
from studio.kernels.matmul import Matrix, add_product, add_split_product
from studio.kernels.vectors import (
    Vector,
    aligned_zeros,
    load,
    store,
    transpose_tile,
    where,
    zeros,
)
from studio.task import Array

VALUES, SUMS, DELTAS = range(3)
"""Each unit's output; its sum before the activation; the loss's gradient by that sum."""


def new_tape(plan: Array, rows: int) -> Array:
    return aligned_zeros(3, *new_trace(plan, rows).shape)


def new_transposed(plan: Array) -> Array:
    return aligned_zeros(1, int((plan["outputs"] * (plan["target"] - plan["source"])).sum()))


@inline
def first_output(plan: Array) -> int:
    """The column of a trace at which the network's outputs start."""
    return plan[len(plan) - 1].target


@inline
def _needs_sums(code: int) -> bool:
    """The derivatives of the commonest activations follow from their outputs alone."""
    return code > dense.TANH


@routine
def _copy_units(stage: Stage, source: Matrix, target: Array, count: int) -> None:
    for row in range(count):
        at, to = source.start + row * source.row_step, row * target.shape[1] + stage.target
        for unit in range(0, stage.padded, TILE):
            store(target, to + unit, load(source.data, at + unit, zeros(TILE)))


@routine
def forward_batch(plan: Array, weights: Array, tape: Array, rows: Array) -> None:
    values, count, pitch = tape[VALUES], len(rows), tape.shape[2]
    for index in range(len(plan)):
        stage = plan[index]
        outputs = Matrix(values, stage.target, pitch, 1)
        if index < len(plan) - 1:
            _copy_units(stage, Matrix(weights, stage.bias, 0, 1), values, count)
            inputs = Matrix(values, stage.source, pitch, 1)
            matrix = Matrix(weights, stage.matrix, stage.padded, 1)
            add_split_product(outputs, inputs, matrix, count, stage.inputs, stage.padded)
        else:
            width = stage.target - stage.source
            for unit in range(stage.outputs):
                at, bias = stage.matrix + unit * width, weights[0, stage.bias + unit]
                for row in range(count):
                    weighted = dot(values, row * pitch + stage.source, weights, at, width)
                    values[row, stage.target + unit] = weighted + bias
        if _needs_sums(stage.activation):
            _copy_units(stage, outputs, tape[SUMS], count)
        if stage.activation != dense.LINEAR:
            activate(stage, values, rows)
        if _needs_sums(stage.activation):  # Padding that is not 0 would gather a gradient.
            for row in range(count):
                for unit in range(stage.outputs, stage.padded):
                    values[row, stage.target + unit] = 0.0


@routine
def transpose(plan: Array, weights: Array, transposed: Array) -> None:
    """Lay every matrix outputs by inputs, as `backward` reads them."""
    for index in range(len(plan) - 1):
        stage = plan[index]
        width = stage.target - stage.source
        inputs, outputs = stage.inputs // TILE * TILE, stage.outputs // TILE * TILE
        for unit in range(0, outputs, TILE):
            for k in range(0, inputs, TILE):
                at, to = stage.matrix + k * stage.padded + unit, stage.transposed + unit * width + k
                transpose_tile(weights, at, stage.padded, transposed, to, width)
        for unit in range(stage.outputs):
            for k in range(inputs if unit < outputs else 0, stage.inputs):
                weight = weights[0, stage.matrix + k * stage.padded + unit]
                transposed[0, stage.transposed + unit * width + k] = weight
    last = plan[len(plan) - 1]
    for at in range(0, last.end - last.matrix, TILE):
        store(transposed, last.transposed + at, load(weights, last.matrix + at, zeros(TILE)))


@inline
def _derivative(code: int, x: Vector, y: Vector) -> Vector:
    """Of one of the rarer activations, where it turns x into y."""
    if code == dense.COS:
        return -sincos(x)[0]
    if code == dense.CLIP:
        return where(abs(x) < 1.0, 1.0, 0.0)
    if code == dense.SIGMOID:
        return y * (1.0 - y)
    if code == dense.ELU:
        return where(x > 0.0, 1.0, y + 1.0)
    if code == dense.LEAKY_RELU:
        return where(x > 0.0, 1.0, dense.LEAK)
    if code == dense.SELU:
        return where(x > 0.0, dense.SELU_SCALE, y + dense.SELU_ALPHA * dense.SELU_SCALE)
    if code == dense.GELU:
        return normal_cdf(x) + x * exp(x * x * -0.5) * (1 / sqrt(2 * pi))
    if code == dense.GELU_TANH:
        gate = sigmoid((x + x * x * x * dense.GELU_CUBIC) * dense.GELU_SCALE)
        return gate + y * (1.0 - gate) * (1.0 + x * x * (3 * dense.GELU_CUBIC)) * dense.GELU_SCALE
    gate = sigmoid(x)
    if code == dense.SOFTPLUS:
        return gate
    if code == dense.MISH:
        squashed = tanh(softplus(x))
        return squashed + x * (1.0 - squashed * squashed) * gate
    return gate + y * (1.0 - gate)


@inline
def _through_norm(stage: Stage, tape: Array, row: int) -> None:
    values, deltas, last = tape[VALUES], tape[DELTAS], stage.target + stage.outputs
    mean = along = 0.0
    for unit in range(stage.target, last):
        mean += deltas[row, unit] / stage.outputs
        along += deltas[row, unit] * values[row, unit] / stage.outputs
    deviation = moments(stage, tape[SUMS], row)[1]
    for unit in range(stage.target, last):
        deltas[row, unit] = (deltas[row, unit] - mean - along * values[row, unit]) / deviation


@routine
def _through_activation(stage: Stage, tape: Array, count: int) -> None:
    code, values, sums, deltas = stage.activation, tape[VALUES], tape[SUMS], tape[DELTAS]
    for row in range(count):
        if code == dense.NORM:
            _through_norm(stage, tape, row)
            continue
        first = row * tape.shape[2] + stage.target
        for at in range(first, first + stage.padded, TILE):
            y, delta = load(values, at, zeros(TILE)), load(deltas, at, zeros(TILE))
            if code == dense.RELU:
                delta = where(y > 0.0, delta, 0.0)
            elif code == dense.TANH:
                delta *= 1.0 - y * y
            else:
                delta *= _derivative(code, load(sums, at, y), y)
            store(deltas, at, delta)


@routine
def backward(plan: Array, transposed: Array, tape: Array, count: int, to_inputs: bool) -> None:
    """Carry the DELTAS of the outputs back to every unit, and to the inputs too if asked."""
    deltas, pitch = tape[DELTAS], tape.shape[2]
    for index in range(len(plan) - 1, -1, -1):
        stage = plan[index]
        if stage.activation != dense.LINEAR:
            _through_activation(stage, tape, count)
        if index == 0 and not to_inputs:
            return
        width = stage.target - stage.source
        for row in range(count):
            for at in range(row * pitch + stage.source, row * pitch + stage.target, TILE):
                store(deltas, at, zeros(TILE))
        earlier, later = (
            Matrix(deltas, stage.source, pitch, 1),
            Matrix(deltas, stage.target, pitch, 1),
        )
        matrix = Matrix(transposed, stage.transposed, width, 1)
        if index == len(plan) - 1:
            add_product(earlier, later, matrix, count, stage.outputs, width, False)
        else:
            add_split_product(earlier, later, matrix, count, stage.outputs, width)


@routine
def add_gradient(plan: Array, tape: Array, count: int, gradient: Array) -> None:
    """After `backward`, add the gradient by the weights, summed over the batch."""
    values, deltas, pitch = tape[VALUES], tape[DELTAS], tape.shape[2]
    for index in range(len(plan)):
        stage = plan[index]
        for unit in range(0, stage.padded, TILE):
            bias = load(gradient, stage.bias + unit, zeros(TILE))
            for row in range(count):
                bias += load(deltas, row * pitch + stage.target + unit, bias)
            store(gradient, stage.bias + unit, bias)
        if index < len(plan) - 1:
            matrix = Matrix(gradient, stage.matrix, stage.padded, 1)
            left, right = (
                Matrix(values, stage.source, 1, pitch),
                Matrix(deltas, stage.target, pitch, 1),
            )
            add_split_product(matrix, left, right, stage.inputs, count, stage.padded)
        else:
            width = stage.target - stage.source
            matrix = Matrix(gradient, stage.matrix, width, 1)
            left, right = (
                Matrix(deltas, stage.target, 1, pitch),
                Matrix(values, stage.source, pitch, 1),
            )
            add_product(matrix, left, right, stage.outputs, count, width, False)


@routine
def clear(gradient: Array) -> None:
    for at in range(0, gradient.size, TILE):
        store(gradient, at, zeros(TILE))


@kernel
def differentiate(
    plan: Array, weights: Array, transposed: Array, tape: Array, rows: Array, gradient: Array
) -> None:
    """Every pass in turn, for a tape that holds the inputs and the DELTAS of the outputs."""
    forward_batch(plan, weights, tape, rows)
    transpose(plan, weights, transposed)
    backward(plan, transposed, tape, len(rows), True)
    add_gradient(plan, tape, len(rows), gradient)
