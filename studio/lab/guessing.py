"""Settles what a foreign file leaves unsaid, by flying its plausible readings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import get_args

from studio.formats.contents import Draft
from studio.formats.foreign import damage_explained
from studio.formats.reading import Hidden, Output, Reading, Unclear
from studio.formats.stack import Stack
from studio.policy import Network
from studio.seeds import validation_seeds
from studio.sim.engine import Engine, Halt
from studio.task import Task

TRAINED = 0.0  # Untrained networks, and misread ones, average -100 or less.
# A middling pilot can fly some 30 points better when misread, so a rare reading must win by more.
RARE = 50.0
UNHINTED = 10.0  # for a usual reading that goes against a hint
HEAT_EPISODES, FINAL_EPISODES, FINALISTS = 8, 64, 3
MAX_GUESSES = 160
MAX_HEAT_WEIGHTS = 6_000_000  # over all guesses, which keeps the heats to about a second
MAX_TRIAL_WEIGHTS = 1_500_000  # in one network
LARGE = 200_000  # weights, beyond which the final is a quarter as long


@dataclass(frozen=True, eq=False)
class _Guess:
    draft: Draft
    activation: Hidden
    output: Output
    doubt: float

    @property
    def reading(self) -> Reading:
        activation = self.activation if len(self.draft.reading.layers) > 2 else "auto"
        return self.draft.reading.model_copy(
            update={"activation": activation, "output": self.output}
        )

    @property
    def handicap(self) -> float:
        return self.doubt + UNHINTED * (self.draft.customary not in ("auto", self.activation))

    @property
    def weights(self) -> int:
        return sum(a * b for a, b in pairwise(self.draft.reading.layers))

    @property
    def words(self) -> str:
        outputs = {"argmax": "", "clip": "clipped throttles", "tanh": "tanh on the throttles"}
        said = outputs[self.output]
        if said and self.draft.reading.layers[-1] == 4:
            said += " (the first two of four outputs)"
        hidden = f"{self.activation} hidden layers" if self.reading.activation != "auto" else ""
        return " and ".join(filter(None, (hidden, said))) or "a linear policy"

    def network(self, front: Stack) -> Network:
        with damage_explained("a network"):
            stack = self.draft.build(front, self.activation)
            if self.output != "argmax" and stack.width == 4:  # means, then spreads
                stack = stack.columns(0, 2)
            return (stack.activated("tanh") if self.output == "tanh" else stack).network()


@dataclass(frozen=True, eq=False)
class Settled:
    network: Network
    reading: Reading
    notes: tuple[str, ...]


def _guesses(draft: Draft, given: Reading) -> Iterator[_Guess]:
    def doubt(choice: str, hint: str, usual: Sequence[str]) -> float:
        return RARE if choice not in usual else 0 if hint in ("auto", choice) else UNHINTED

    sizes = draft.reading.layers
    activations: dict[Hidden, float] = {
        name: doubt(name, draft.activation, ("relu", "tanh"))
        for name in get_args(Hidden)[1:]
        if name == given.activation or (given.activation == "auto" and name != "linear")
    }
    outputs: dict[Output, float] = {"argmax": 0, "tanh": RARE, "clip": RARE + UNHINTED}
    if sizes[-1] == 2:
        outputs = {name: doubt(name, draft.output, ("clip", "tanh")) for name in ("clip", "tanh")}
    if len(sizes) == 2:
        activations = {"linear": 0}
    for activation, extra in activations.items():
        for output, more in outputs.items():
            if given.admits(output=output):
                yield _Guess(draft, activation, output, draft.doubt + extra + more)


def _race(
    guesses: Sequence[_Guess], front: Stack, engine: Engine, halt: Halt
) -> list[tuple[_Guess, float]]:
    """The finalists and their validation means, the most believable first."""

    def fly(entrants: Sequence[_Guess], episodes: int) -> list[tuple[_Guess, float]]:
        means = []
        for guess in entrants:
            network = guess.network(front)
            task = Task(actions="continuous" if network.continuous else "discrete")
            flown = engine.score(task, network, validation_seeds(episodes), halt=halt)
            means.append((guess, float(flown.returns.mean())))
        return sorted(means, key=lambda pair: pair[0].handicap - pair[1])

    totals = accumulate(guess.weights for guess in guesses[:MAX_GUESSES])
    heats = fly(guesses[: sum(total <= MAX_HEAT_WEIGHTS for total in totals)], HEAT_EPISODES)
    # The two best of the least doubtful always have a place, in case their heats were unlucky.
    favourites = [guess for guess, _ in heats if guess.doubt == guesses[0].doubt][:2]
    finalists = list(dict.fromkeys([*(guess for guess, _ in heats[:FINALISTS]), *favourites]))
    return fly(finalists, _final_episodes(guesses[0]))


def _final_episodes(likeliest: _Guess) -> int:
    return FINAL_EPISODES // 4 if likeliest.weights > LARGE else FINAL_EPISODES


def _differences(guesses: Sequence[_Guess]) -> tuple[str, ...]:
    readings = [guess.reading for guess in guesses]
    return tuple(
        key for key in Reading.model_fields if len({getattr(r, key) for r in readings}) > 1
    )


def settle(drafts: Sequence[Draft], front: Stack, given: Reading, halt: Halt | None) -> Settled:
    """The reading that flies best. If none flies, the only likely one, or else `Unclear`."""
    guesses = sorted((g for d in drafts for g in _guesses(d, given)), key=lambda g: g.doubt)
    if not guesses:
        raise Unclear("it has two outputs, and argmax needs four", ("output",), given)
    best = guesses[0]
    network = best.network(front)
    if len(guesses) == 1:
        return Settled(network, best.reading, (best.draft.note, f"It flies with {best.words}."))
    likely = [guess for guess in guesses if guess.doubt == best.doubt]
    trouble, nearest = "it is too large for trial flights", best
    if best.weights <= MAX_TRIAL_WEIGHTS:
        from studio.sim.fast.engine import FastEngine

        with FastEngine() as engine:
            (nearest, mean), *others = _race(guesses, front, engine, halt or Halt())
        if mean >= TRAINED:
            note = (
                f"Assumed {nearest.words}, after trial flights: validation mean {mean:.0f} over "
                f"{_final_episodes(best)} episodes"
            )
            if others:
                rival, score = others[0]
                which = rival.words if rival.draft is nearest.draft else "another arrangement"
                note += f", against {score:.0f} for {which}"
            return Settled(
                nearest.network(front), nearest.reading, (nearest.draft.note, f"{note}.")
            )
        trouble = f"no reading flies like a trained pilot (the best averages {mean:.0f})"
    if needed := _differences(likely):
        raise Unclear(
            f"it does not say how its weights are to be read, and {trouble}",
            needed,
            nearest.reading if nearest in likely else best.reading,
        )
    note = f"Assumed {best.words}. Trial flights could not confirm that: {trouble}."
    return Settled(network, best.reading, (best.draft.note, note))
