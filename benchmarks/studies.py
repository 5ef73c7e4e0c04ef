"""The experiments of docs/studies.md. Their figures go to build/studies/."""

from pathlib import Path

from benchmarks.measure import assignments, command, row, scratch, spread

FIGURES = Path("build/studies")
SEEDS = 3

# Each step keeps the ones before it. Together they turn q-rbf-classic into q-rbf.
STEPS: dict[str, dict[str, object]] = {
    "q-rbf-classic": {},
    "+ unscaled leg flags": {"scale_flags": False},
    "+ wider kernels": {"kernel_gammas": [0.05, 0.2, 1.0, 4.0]},
    "+ a longer horizon": {"discount": 0.995},
    "+ fading exploration": {"epsilon": 0.2, "epsilon_decay": 0.997},
    "+ a larger step": {"learning_rate": 0.15},
    "+ optimism": {"optimism": 200.0},
    "+ averaging": {"averaging": 0.8},
    "+ less of each, for speed": {"features": 128, "epsilon": 0.05, "averaging": 0.6},
}


def _plot(name: str, *arguments: object) -> None:
    FIGURES.mkdir(parents=True, exist_ok=True)
    command("plot", *arguments, "--width=1200", "--height=520", f"--out={FIGURES / name}.png")


def _seeds(*flags: str) -> list[str]:
    """Over a few seeds: the last 100 training episodes, and the champion's Gymnasium score."""
    cells = command("sweep", *flags, f"--seeds={SEEDS}", "--json").result["cells"]
    return [spread([cell["metrics"][key] for cell in cells], 0) for key in ("last100", "score")]


def grid() -> None:
    """The Q-learning study's 48 cells, then its pick and the grid's winner to 5,000 episodes."""
    with scratch() as folder:
        sweep = command("sweep", "q-study", f"--out={folder}", "--json")
        cells = sweep.result["cells"]
        print(f"{len(cells)} cells in {sweep.seconds:.0f} s, {sweep.megabytes:.0f} MB at most")
        for metric in "last100", "gain", "score":
            row(metric, spread([cell["metrics"][metric] for cell in cells], 0))
            _plot(f"grid-{metric}", folder, f"--metric={metric}")
        winner = next(cell for cell in cells if cell["run"] == sweep.result["winner"])
        further = command("resume", winner["run"], "--episodes=5000", "--json").result
        row(
            "Winner",
            winner["settings"],
            f"{winner['metrics']['score']:.0f}",
            f"{further['score']:.0f}",
        )
    row("The study's pick", *_seeds("--preset=q-rbf-classic"))


def curves() -> None:
    """The learning curves of both studies' presets, on seed 0."""
    for preset in "ga-classic", "q-rbf-classic":
        with scratch() as run:
            result = command("train", f"--preset={preset}", f"--out={run}", "--json").result
            row(preset, f"{result['score']:.1f}")
            _plot(preset, run)


def ablation() -> None:
    """From q-rbf-classic to q-rbf, a change at a time, at 2,000 episodes."""
    changes: dict[str, object] = {}
    row("Step", "Sets", "Last 100, exploring", "Champion")
    for step, new in STEPS.items():
        changes |= new
        flags = "--preset=q-rbf-classic", "--episodes=2000", *assignments(**changes)
        row(step, ", ".join(f"`{key} = {value}`" for key, value in new.items()), *_seeds(*flags))


def sparse() -> None:
    """Each learner with its reward paid at every step, and only at the end."""
    row("Preset", "Reward", "Last 100", "Champion")
    row("ga", "either", *_seeds("--preset=ga", "--actions=discrete", "--iterations=200"))
    for preset, episodes in ("q-rbf", 4000), ("dqn", 2000):
        for name, choice in ("every step", False), ("at the end", True):
            flags = f"--preset={preset}", f"--episodes={episodes}", f"--set=sparse_reward={choice}"
            row(preset, name, *_seeds(*flags))
