import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from studio.errors import InputError
from studio.experiments import ranking
from studio.experiments.pages import leaderboard_bytes
from studio.experiments.pool import Deadline, Ended, run_tasks
from studio.halt import NEVER
from studio.lab.evaluation import evaluate
from studio.lab.pilots import bundled_pilots, open_pilot
from studio.seeds import FIRST_VALIDATION
from studio.task import Task


def ranked(paths, world=None, secret=None):
    return list(ranking.rank(ranking.entrants_at(paths), world or Task(), 12, secret))[-1]


def test_a_class_is_ranked_in_one_world_and_bad_files_get_their_reasons(tmp_path, real):
    for name in "ann", "ben":
        shutil.copy(bundled_pilots()["es"], tmp_path / f"{name}.genome")
    shutil.copy(Path(__file__).parents[1] / "released/0.1.0/dqn/champion.genome", tmp_path / "=cy")
    (tmp_path / "cut.genome").write_bytes(bundled_pilots()["ga"].read_bytes()[:-9])
    (tmp_path / "essay.docx").write_text("My lander is the best.")
    (tmp_path / "empty").mkdir()
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    board = ranked([tmp_path], world := Task(gravity=-9))
    pilots = board.fields()["pilots"]
    places = [(pilot["name"], pilot["rank"], pilot["tied"]) for pilot in pilots]
    assert places[:3] == [("ann", 1, True), ("ben", 1, True), ("=cy", 3, False)]
    assert {p["name"] for p in pilots if p["error"]} == {"cut", "essay", "empty"}
    assert pilots[0]["mean"] == evaluate(real, open_pilot("es").policy, world, 12).returns.mean()
    table = leaderboard_bytes(board, ".csv").decode()
    assert "gravity -9" in table and "'=cy" in table and str(tmp_path) not in table


def test_a_phrase_picks_its_own_test_seeds_and_no_export_tells_them():
    seeds = ranking.ranking_seeds(1000, "blue heron")
    assert np.array_equal(seeds[:12], ranking.ranking_seeds(12, " blue  heron "))
    assert len(set(seeds) - set(ranking.ranking_seeds(1000, "blue herons"))) == 1000
    assert ranking.MOST_EPISODES <= seeds.min() <= seeds.max() < FIRST_VALIDATION
    board = ranked([Path("es")], secret="blue heron")
    assert np.array_equal(board.entries[0].episodes.seeds, seeds[:12])
    exports = [leaderboard_bytes(board, suffix).decode() for suffix in (".csv", ".html")]
    for text in *exports, str(board.fields()):
        assert "heron" not in text and not any(str(seed) in text for seed in seeds[:12])
    with pytest.raises(InputError, match="cannot be blank"):
        ranking.ranking_seeds(12, " ")


def test_a_task_that_hangs_is_ended_and_the_rest_go_on(monkeypatch, tmp_path):
    (tmp_path / "some_tasks.py").write_text(
        "import time\n"
        "def task(first, seconds, gymnasium, halt):\n"
        "    yield first\n"
        "    time.sleep(seconds)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    from some_tasks import task

    tasks = {"hangs": partial(task, Deadline(0.1, "It hung."), 999), "quick": partial(task, 7, 0)}
    reports = list(run_tasks(tasks.items(), 1, 1, NEVER))
    assert reports == [("hangs", Ended("It hung.")), ("quick", 7), ("quick", Ended())]
