"""Whatever is done to a run, in any order, it keeps its champions and tells the truth."""

import re
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from studio.errors import InputError
from studio.formats.genome import parse_genome, save_genome
from studio.halt import Halt
from studio.lab import session
from studio.lab.exports import check_export
from studio.lab.pilots import open_pilot
from studio.lab.run import CHAMPIONS, CHECKPOINTS, EARLIER, is_run
from studio.lab.setup import create_run

EDITS = [("wind", "true"), ("seed", "9"), ("gravity", "-5"), ("hidden", "[3]"), ("bins", "3")]
EDITS += [("iterations", "2"), ("iterations", "11"), ("iterations", '"many'), ("fuel_weight", "2")]
RESAVES = [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\ufeff" + text,
    lambda text: text.replace(",", ";"),
    lambda text: re.sub(r"(\.\d\d)\d+", r"\1", text),
    lambda text: text[: len(text) // 2],
]


@pytest.mark.parametrize("preset", ["es", "q-table"])
def test_anything_goes(tiny, preset):
    config = tiny(preset, validate_every=3, iterations=2)

    @cache
    def unbroken(iterations):
        list(session.train(run := create_run(config.changed({"iterations": iterations}))))
        return run.history()["mean"].tolist(), (run.folder / "champion.genome").read_bytes()

    class User(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.run, self.champions = create_run(config), set()
            self.train(None, None)

        def files(self, pattern="[!.]*"):
            return sorted(path for path in self.run.folder.rglob(pattern) if path.is_file())

        def kept(self):
            paths = (path for kind in (CHAMPIONS, EARLIER) for path in self.files(f"{kind}/*"))
            return {path.read_bytes() for path in paths}

        @rule(budget=st.none() | st.integers(1, 12), pause=st.none() | st.integers(0, 4))
        def train(self, budget, pause):
            halt, stop = Halt(), {"iterations": budget} if budget else {}
            with suppress(InputError):
                for count, _ in enumerate(session.train(self.run, stop, 1, halt)):
                    if count == pause:
                        halt.set()
                if (progress := self.run.progress()).ended:
                    means, champion = unbroken(progress.iteration)
                    assert self.run.history()["mean"].tolist() == means
                    assert (self.run.folder / "champion.genome").read_bytes() == champion
            self.champions |= self.kept()

        @rule(edit=st.sampled_from(EDITS))
        def edit(self, edit):
            for path in self.files("config.toml"):
                line = rf"(?m)^{edit[0]} = (\[[^]]*]|.*)"
                path.write_text(re.sub(line, " = ".join(edit), path.read_text()))

        @rule(which=st.integers(0, 99))
        def delete(self, which):
            if files := self.files():
                files[which % len(files)].unlink()
                self.champions &= self.kept()

        @rule()
        def delete_checkpoints(self):
            for name in CHECKPOINTS:
                (self.run.folder / name).unlink(missing_ok=True)

        @rule(which=st.integers(0, 9), how=st.sampled_from(RESAVES))
        def resave(self, which, how):
            if files := self.files("*.csv") + self.files("*.toml") + self.files("s*.json"):
                path = files[which % len(files)]
                path.write_text(how(path.read_text("utf-8")), "utf-8", newline="")

        @rule(which=st.integers(0, 99))
        def export(self, which):
            if files := self.files("*.genome"):
                with pytest.raises(InputError, match="belongs to the run"):
                    check_export(target := files[which % len(files)])
                    save_genome(open_pilot("heuristic"), target)

        @invariant()
        def tells_the_truth(self):
            assert is_run(self.run.folder)
            assert self.champions <= self.kept()
            progress, champion = self.run.progress(), self.run.champion()
            if progress.iteration:
                assert self.run.config().recipe() == config.recipe()
                assert len(self.run.history().get("mean", ())) <= progress.iteration
            if champion:
                assert champion.task == config.task
                assert champion.origin["iteration"] == progress.champion_iteration
            assert all(parse_genome(genome).task == config.task for genome in self.kept())

    run_state_machine_as_test(User, settings=settings(max_examples=25, stateful_step_count=14))
