"""Reads the machine code of the hot loops, which only a fresh compile keeps."""

import re

from benchmarks.measure import call, row, scratch

_ARITHMETIC = re.compile(r"\bv?(?:add|sub|mul|div|sqrt|min|max|fn?m(?:add|sub)\d*)([ps])[sd]\b")


def count_instructions() -> dict[str, list[int]]:
    from studio.kernels import dense
    from studio.lab import exercises
    from studio.sim.fast import step
    from studio.trainers import dqn, q_rbf

    for name in "scoring", "q-rbf", "dqn":
        exercises.run(name)
    counts = {}
    for function in (
        *(step.begin_step, step.solve_grounded, step.finish_step),
        *(dense.forward, dqn._respond, q_rbf._respond),
    ):
        kinds = _ARITHMETIC.findall(function.inspect_asm(function.signatures[0]))
        counts[f"{function.__module__}.{function.__name__}"] = [kinds.count(k) for k in "ps"]
    return counts


def instructions() -> None:
    """Floating-point instructions in the hot loops' x86 code."""
    with scratch() as cache:
        counts = call(count_instructions, LANDER_STUDIO_CACHE=str(cache)).result
    row("Function", "Vector", "Scalar")
    for name, kinds in counts.items():
        row(name, *kinds)
