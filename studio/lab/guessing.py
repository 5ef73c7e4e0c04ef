"""Settles what a foreign file leaves unsaid, or asks.

A higher score is no evidence, because a poor pilot often flies better misread. Flights only rule
a reading out, when another lands reliably and it does not.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product
from typing import NamedTuple

from studio.formats.contents import Candidate
from studio.formats.foreign import damage_explained
from studio.formats.reading import Reading, Unclear, differences
from studio.halt import Halt
from studio.policy import NetworkPolicy
from studio.seeds import validation_seeds
from studio.task import Outcome, Task

RELIABLY, MOSTLY, SELDOM = 0.8, 0.7, 0.5  # shares of flights that land
# A reading that averages this much is never ruled out. A half-trained pilot, above all a
# continuous one, may hover until its time is up, and land when misread.
SAFE_MEAN = {"discrete": 150, "continuous": 0}
ALIVE, HOPELESS = -50, -100  # Untrained and scrambled networks average -100 or less.
FIRST_EPISODES, EPISODES = 8, 128  # Only a reading that shows some life flies the rest.
MAX_TRIALS, MAX_TRIAL_WEIGHTS = 200, 6_000_000  # in all, which keeps first flights to a second


@dataclass(frozen=True, eq=False)
class _Guess:
    candidate: Candidate
    reading: Reading
    likely: bool

    def network(self) -> NetworkPolicy:
        with damage_explained("a network"):
            stack, output = self.candidate.build(self.reading.activation), self.reading.output
            if output in ("clip", "tanh") and stack.width == 4:  # means, then spreads
                stack = stack.columns(0, 2)
            return (stack.activated("tanh") if output == "tanh" else stack).network()


class Trial(NamedTuple):
    landed: float
    mean: float
    fails: bool
    digest: int
    """The same for two copies of a network."""


def _guesses(candidate: Candidate, given: Reading) -> Iterator[_Guess]:
    def choices(told: str, likely: Sequence[str], possible: Sequence[str]) -> dict[str, bool]:
        if not likely or told != "auto":
            return {told if likely else "auto": True}
        return {name: name in likely for name in (*likely, *possible)}

    hidden = choices(given.activation, candidate.activations, ("relu", "tanh"))
    last = choices(given.output, candidate.outputs, ("tanh", "clip"))
    for activation, output in product(hidden, last):
        if output != "argmax" or candidate.reading.layers[-1] == 4:
            chosen = {"activation": activation, "output": output, "statistics": given.statistics}
            likely = candidate.usual and hidden[activation] and last[output]
            yield _Guess(candidate, candidate.reading.model_copy(update=chosen), likely)


def trial(network: NetworkPolicy, halt: Halt) -> Trial:
    """On validation seeds, so that the test stays independent."""
    from studio.sim.fast.engine import FastEngine

    task = Task(actions="continuous" if network.continuous else "discrete")
    with FastEngine() as engine:
        for episodes in FIRST_EPISODES, EPISODES:
            flown = engine.score(task, network, validation_seeds(episodes), halt=halt)
            landed, mean = (flown.outcomes == Outcome.LANDED).mean(), flown.returns.mean()
            if not landed and mean < ALIVE:
                break
    fails = bool(landed <= SELDOM and mean < SAFE_MEAN[task.actions])
    return Trial(landed, mean, fails, hash((network.shape, network.alone.genes.tobytes())))


def _remaining(likely: list[_Guess], trials: Mapping[_Guess, Trial]) -> list[_Guess]:
    """The distinct readings that flights leave standing, the likeliest first."""
    most, first = max(trials[guess].landed for guess in likely), likely[0]
    # Clipping and tanh differ so little that either may land where the other, the true one, hovers.
    standing = {
        (guess.candidate, guess.reading.activation)
        for guess in likely
        if not (most >= RELIABLY and trials[guess].fails)
        if not (most >= MOSTLY and trials[guess].mean < HOPELESS)
    }
    if first.candidate.recognised and trials[first].landed == most >= MOSTLY:
        standing = {(first.candidate, first.reading.activation)}
    left = [guess for guess in likely if (guess.candidate, guess.reading.activation) in standing]
    bar = max(ALIVE, *(trials[guess].mean + 100 for guess in likely))
    left += [guess for guess in trials if trials[guess].mean > bar]
    most = max(trials[guess].landed for guess in left)
    left.sort(key=lambda guess: (trials[guess].landed < most - 0.2, trials[guess].mean < ALIVE))
    digests = [trials[guess].digest for guess in left]
    return [left[digests.index(digest)] for digest in dict.fromkeys(digests)]


def settle(
    candidates: Sequence[Candidate], unknown: str, given: Reading, halt: Halt
) -> tuple[NetworkPolicy, list[Reading], list[str]]:
    """The one network that remains, its reading then the other likely ones, and notes."""
    guesses = [guess for candidate in candidates for guess in _guesses(candidate, given)]
    guesses.sort(key=lambda guess: not guess.likely)
    if not guesses:
        raise Unclear("it has two outputs, and argmax needs four", ("output",))
    likely = [guess for guess in guesses if guess.likely] or guesses
    totals = accumulate(sum(a * b for a, b in pairwise(g.reading.layers)) for g in guesses)
    room = min(sum(total <= MAX_TRIAL_WEIGHTS for total in totals), MAX_TRIALS)
    trials = {guess: trial(guess.network(), halt) for guess in guesses[:room] if guesses[1:]}
    best, *rivals = _remaining(likely, trials) if trials.keys() >= set(likely) else likely
    network, answers = best.network(), [guess.reading for guess in (best, *rivals)]
    if unknown and not given.said:
        needed = differences(answers) or ("activation" if best.candidate.activations else "layers",)
        raise Unclear(f"it has {unknown}, so only its weights can be read", needed, answers)
    if needed := differences(answers):
        why = "trial flights cannot tell" if likely[-1] in trials else "it is too large to try"
        raise Unclear(f"it does not say how its weights are to be read, and {why}", needed, answers)
    keys = {*differences([each.reading for each in candidates]), "activation"}
    keys |= {"output"} if network.continuous else set()
    notes, others = [*best.candidate.notes], [g.reading for g in likely if g is not best]
    if words := best.reading.words(keys & given.said.keys()):
        notes.append(f"It flies with {words}, as you said.")
    if words := best.reading.words(keys - given.said.keys()):
        flown = others and not best.candidate.recognised
        why = "no other likely reading lands reliably" if flown else "its structure suggests"
        notes.append(f"Assumed {words}, as {why}.")
    notes += [f"Assumed that its weights tell all, though it has {unknown}."] * bool(unknown)
    return network, [best.reading, *others], notes
