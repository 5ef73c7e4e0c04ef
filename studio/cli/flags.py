"""Flags that several commands share."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Argument, Option

from studio import consent
from studio.errors import InputError
from studio.typed import as_key

PilotPath = Annotated[
    str,
    Argument(
        metavar="PATH",
        help="A genome, a run folder, a policy file, a .py pilot or a bundled pilot's name.",
    ),
]
Threads = Annotated[int | None, Option(min=1, max=256, help="Cores to use. All, by default.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
RunCode = Annotated[
    bool,
    Option(
        "--run-code",
        help="Run the Python files that you, a config or a run name. Only if you trust them.",
        callback=lambda given: given and consent.allow(None),
        is_eager=True,
    ),
]

_RANGED = "X|LOW..HIGH"
Gravity = Annotated[
    str | None, Option(metavar=_RANGED, help="Between -12 and 0; the standard is -10.")
]
Wind = Annotated[bool | None, Option("--wind/--no-wind", help="Gusts and turbulence.")]
WindPower = Annotated[str | None, Option(metavar=_RANGED, help="0 to 20. It turns wind on.")]
Turbulence = Annotated[str | None, Option(metavar=_RANGED, help="0 to 2. It turns wind on.")]
SensorNoise = Annotated[
    str | None,
    Option(metavar=_RANGED, help="The standard deviation added to the six real observations."),
]
EngineFailure = Annotated[
    str | None, Option(metavar=_RANGED, help="The chance that a step's engines do nothing.")
]

Iterations = Annotated[int | None, Option(help="Stop at this many generations or blocks in all.")]
Episodes = Annotated[int | None, Option(help="Stop at this many training episodes in all.")]
Steps = Annotated[int | None, Option(help="Stop at this many environment steps in all.")]
MaxSeconds = Annotated[float | None, Option(help="Stop after training this long, this time.")]
Until = Annotated[float | None, Option(help="Stop early once the champion safely clears this.")]
Patience = Annotated[
    int | None, Option(help="Stop early after this many validations with no better champion.")
]

Preset = Annotated[str | None, Option(help="See `lander-studio presets`. The default is ga.")]
Trainer = Annotated[
    str | None, Option(metavar="FILE.py|NAME", help="A trainer of your own, or an installed one.")
]
Reward = Annotated[str | None, Option(metavar="FILE.py", help="A reward function of your own.")]
Actions = Annotated[str | None, Option(metavar="discrete|continuous", help="Which lander.")]
Engine = Annotated[str | None, Option(metavar="fast|gymnasium", help="What to train on.")]
Seed = Annotated[
    int | None, Option(help="The same seed gives the same run, on one kind of processor.")
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Any option of `lander-studio presets NAME`."),
]

WORLD = ("gravity", "wind", "wind_power", "turbulence", "sensor_noise", "engine_failure")
STOP = ("iterations", "episodes", "steps", "max_seconds", "until", "patience")
TRAINING = ("preset", "trainer", "reward", "actions", "engine", "seed", *WORLD, *STOP)


def given(parameters: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    """Those of these flags that were used, as settings."""
    return {key: parameters[key] for key in keys if parameters[key] is not None}


def assigned(flag: str, assignments: list[str] | None) -> dict[str, str]:
    values = {}
    for assignment in assignments or []:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"{flag} needs KEY=VALUE, but got {assignment!r}.")
        values[as_key(key)] = value.strip().strip("\"'")
    return values
