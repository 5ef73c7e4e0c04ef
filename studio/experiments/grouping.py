"""From experiments and loose runs to a comparison. Runs are pooled if only their seeds differ."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import floor
from pathlib import Path
from zlib import crc32

from studio.consent import is_code
from studio.errors import InputError
from studio.experiments.comparison import Comparison, Group, Member
from studio.experiments.experiment import Experiment, is_experiment
from studio.experiments.labels import counted
from studio.experiments.results import measure
from studio.halt import Halt
from studio.lab.budget import Settings, without_budget
from studio.lab.config import FILE_KEYS
from studio.lab.evaluation import evaluate
from studio.lab.run import Run
from studio.lab.session import score_champion
from studio.lab.tables import Columns
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.sim.gym_engine import GymEngine
from studio.task import Episodes


def groups_of(experiment: Experiment) -> list[Group]:
    members: dict[object, list[Member]] = {variant: [] for variant in experiment.variants}
    for cell in experiment.cells:
        members[cell.variant].append(Member(cell.run, cell.seed, cell.result, cell.deleted))
    return [Group(v.config, v.settings, members[v], v.name) for v in experiment.variants]


def compare_experiment(experiment: Experiment) -> Comparison:
    return Comparison(groups_of(experiment), experiment.name)


def group_of(run: Run) -> Group:
    """A run as it stands. It has a result if its present champion has been tested."""
    config, progress, score = run.config(), run.progress(), run.score()
    tested = (
        score and progress.iteration and score.champion_iteration == progress.champion_iteration
    )
    result = measure(run, score.estimate.mean) if score and tested else None
    settings = config.settings()
    if not progress.ended and progress.iteration:  # What it has had is its budget so far.
        settings = without_budget(settings) | {"iterations": progress.iteration}
    elif progress.ended == "time":
        settings = without_budget(settings) | {"max_seconds": _time_limit(run.history())}
    return Group(config, _by_content(settings), [Member(run, config.run.seed, result)])


def _time_limit(history: Columns) -> float:
    """The roundest time within the last iteration, so that runs stopped alike go together."""
    before, last = [0.0, 0.0, *history.get("seconds", ())][-2:]
    limits = (floor(last * 10**places) / 10**places for places in range(5))
    return next((limit for limit in limits if limit > before), float(last))


def pooled(groups: Iterable[Group], name: str = "", notes: Sequence[str] = ()) -> Comparison:
    """Join the groups that have the same settings. A seed counts once, however often it was run."""
    found: dict[tuple[str, str], Group] = {}
    members: dict[tuple[str, str], dict[int, Member]] = {}
    repeats = 0
    for group in groups:
        key = group.name, json.dumps({**group.all_settings, "seed": 0}, sort_keys=True)
        found.setdefault(key, group)
        seeds = members.setdefault(key, {})
        for member in group.members:
            earlier = seeds.get(member.seed)
            repeats += earlier is not None
            seeds[member.seed] = earlier if earlier and earlier.scored else member
    if repeats:
        notes = [*notes, f"Left out: {counted(repeats, 'run')} with another's settings and seed."]
    joined = [replace(group, members=list(members[key].values())) for key, group in found.items()]
    return Comparison([*map(_by_own_name, joined)], name, notes)


def unfolded(groups: Iterable[Group]) -> Comparison:
    """A group for each run. A cell goes by its variant and seed, and any other by its name."""

    def name(group: Group, member: Member) -> str:
        is_cell = group.label and is_experiment(member.run.folder.parent)
        return f"{group.label}, seed {member.seed}" if is_cell else member.run.name

    alone = (
        replace(group, members=[member], name=name(group, member))
        for group in groups
        for member in group.members
    )
    return Comparison(list(alone), "Comparison")


def _by_own_name(group: Group) -> Group:
    """A run that stands alone goes by the name that the user gave it, if any."""
    run = group.members[0].run
    named = len(group.members) == 1 and not group.name and run.name != run.folder.resolve().name
    return replace(group, name=run.name) if named else group


def groups_at(folders: Sequence[Path]) -> list[Group]:
    """Of experiments and runs, in the order given."""
    groups: list[Group] = []
    for folder in {folder.resolve(): folder for folder in folders}.values():
        if is_experiment(folder):
            own = groups_of(Experiment.open(folder))
            groups += [replace(g, all_settings=_by_content(g.all_settings)) for g in own]
        else:
            groups.append(group_of(Run.open(folder)))
    return groups


def compare_folders(folders: Sequence[Path], halt: Halt) -> Comparison:
    """Experiments and runs. A run whose champion has not been tested yet is tested now."""
    loose = {Run(folder) for folder in folders}
    groups = groups_at(folders)
    alone = (g for g in groups if g.members[0].run in loose and len(g.members) == 1)
    scored = dict(tested([group for group in alone if not group.scored], halt))
    return pooled([scored.get(group, group) for group in groups], "Comparison")


def tested(groups: Sequence[Group], halt: Halt) -> Iterator[tuple[Group, Group]]:
    """Each group of one run, and then the same with its champion's score."""
    if not groups:
        return
    with GymEngine() as engine:
        ensure_compiled("flying", halt)
        for group in groups:
            (member,) = group.members
            score = score_champion(member.run, _champion(member.run), engine, halt)
            result = measure(member.run, score.estimate.mean)
            yield group, replace(group, members=[replace(member, result=result)])


def champion_episodes(run: Run, halt: Halt) -> Episodes:
    """The test of a run's champion, episode by episode."""
    pilot = _champion(run)
    with GymEngine() as engine:
        ensure_compiled("flying", halt)
        return evaluate(engine, pilot.policy, pilot.task, halt=halt)


def _champion(run: Run) -> Pilot:
    if not (run.progress().iteration and (champion := run.champion())):
        raise InputError(f"Cannot test {run.folder}: it has not trained yet. Resume it first.")
    return champion


def _by_content(settings: Settings) -> Settings:
    """Each run and experiment keeps its own copy of a file, so the path says nothing."""
    known = dict(settings)
    for key, own_name in FILE_KEYS.items():
        path = Path(settings.get(key, ""))
        if path.is_absolute():
            with suppress(OSError):
                kind, mark = (
                    "code" if is_code(path) else "genome",
                    f"{crc32(path.read_bytes()):08x}",
                )
                known[key] = f"{kind} {mark}" if path.name == own_name else f"{mark}/{path.name}"
    return known
