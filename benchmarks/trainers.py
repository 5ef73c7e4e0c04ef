"""Each preset's time to solve and final score, as whole processes on all cores."""

from benchmarks.measure import Measured, command, row, scratch, spread


def _summary(name: str, runs: list[Measured], scores: list[float]) -> None:
    peak = max(run.megabytes for run in runs)
    row(name, spread([run.seconds for run in runs]), spread(scores), f"{peak:.0f}")


def targets() -> None:
    """`train --until 200`, on seeds from 0: the median and the range."""
    row("Preset", "Seconds", "Gymnasium score", "Peak MB")
    for preset, actions, seeds in (
        ("ga", "continuous", 10),
        ("ga", "discrete", 10),
        ("es", "continuous", 5),
        ("cma-es", "continuous", 5),
        ("neat", "continuous", 5),
        ("q-rbf", "discrete", 5),
        ("dqn", "discrete", 5),
        ("ppo", "continuous", 5),
        ("ppo", "discrete", 5),
        ("sac", "continuous", 5),
    ):
        flags = f"--preset={preset}", f"--actions={actions}", "--until=200", "--json"
        runs = [command("train", *flags, f"--seed={seed}") for seed in range(seeds)]
        assert all(run.result["ended"] == "target" for run in runs), f"{preset} did not get there"
        _summary(f"{preset}, {actions}", runs, [run.result["score"] for run in runs])


def budgets(*only: str) -> None:
    """Default budgets on seeds 0 to 4: the median and the range. `es` flies 1,000 episodes."""
    row("Preset", "Seconds", "Gymnasium score", "Peak MB")
    for preset, actions in (
        ("ga", "continuous"),
        ("ga", "discrete"),
        ("ga-classic", "continuous"),
        ("es", "continuous"),
        ("es", "discrete"),
        ("cma-es", "continuous"),
        ("neat", "continuous"),
        ("map-elites", "continuous"),
        ("q-rbf", "discrete"),
        ("q-table", "discrete"),
        ("dqn", "discrete"),
        ("ppo", "continuous"),
        ("ppo", "discrete"),
        ("sac", "continuous"),
    ):
        if only and preset not in only:
            continue
        flags, episodes = (
            (f"--preset={preset}", f"--actions={actions}"),
            100 + 900 * (preset == "es"),
        )
        with scratch() as folder:
            outs = [folder / str(seed) for seed in range(5)]
            runs = [command("train", *flags, f"--seed={out.name}", f"--out={out}") for out in outs]
            _summary(f"{preset}, {actions}", runs, [_score(out, episodes) for out in outs])
            if preset == "ga-classic":
                lasts = [_score(out / "last.genome", episodes) for out in outs]
                row("its last generation's best", "", spread(lasts), "")


def _score(path: object, episodes: int) -> float:
    return command("evaluate", path, f"--episodes={episodes}", "--json").result["mean"]
