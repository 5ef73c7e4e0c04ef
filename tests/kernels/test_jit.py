"""The compile cache, seen through the smallest kernel in a process of its own."""

import os
import shutil
import subprocess
import sys

import pytest

from studio.kernels import cache_key

PROGRAM = """
import numpy as np
from studio.kernels.table import cells_of
from studio.policy import Table
print(Table(np.zeros((6, 0)), np.eye(4))([0] * 6 + [1, 0]), sum(cells_of.stats.cache_hits.values()))
"""


def action_and_hits(cache):
    environment = os.environ | {"LANDER_STUDIO_CACHE": str(cache)}
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return tuple(map(int, done.stdout.split()))


def flipped(content):
    at = content.index(b"\x7fELF") + 200 if b"\x7fELF" in content else len(content) // 4
    return content[:at] + bytes(64 * [0xCC]) + content[at + 64 :]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [("*.nbi", lambda _: b""), ("*.nbc", lambda data: data[:500]), ("*.nbc", flipped)],
)
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, pattern, damage):
    assert action_and_hits(tmp_path) == (2, 0)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert action_and_hits(tmp_path) == (2, 0)
    assert action_and_hits(tmp_path) == (2, 1)


def test_a_cache_that_cannot_be_made_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert action_and_hits(tmp_path / "file") == (2, 0)


def test_what_was_compiled_for_one_processor_does_not_count_on_another():
    program = "from studio.lab.warmup import is_compiled; print(is_compiled('training'))"
    for changes, answer in ({}, b"True"), ({"NUMBA_CPU_NAME": "another"}, b"False"):
        output = subprocess.check_output([sys.executable, "-c", program], env=os.environ | changes)
        assert output.strip() == answer


def test_an_edit_recompiles_the_modules_that_draw_on_it_and_no_others(monkeypatch):
    modules = "studio.sim.fast.scoring", "studio.trainers.dqn", "studio.trainers.q_table"
    before = [cache_key.module_folder(module) for module in modules]
    for edited, changed in [
        ("studio.kernels.jit", [True, True, True]),
        ("studio.sim.fast.hips", [True, False, False]),
        ("studio.trainers.dqn", [False, True, False]),
    ]:
        with monkeypatch.context() as patch:
            patch.setitem(cache_key._sources(), edited, cache_key._sources()[edited] + "#")
            after = map(cache_key.module_folder.__wrapped__, modules)
            assert [new != old for new, old in zip(after, before, strict=True)] == changed


def test_a_kernel_finds_another_that_was_compiled_again(tmp_path):
    """The caller comes from the cache, and knows its callee only by name."""
    shutil.copytree(cache_key.marks_folder(), tmp_path / "compiled" / cache_key.marks_folder().name)
    for module in "sim.fast.scoring", "sim.fast.step":
        folder = cache_key.module_folder(f"studio.{module}")
        shutil.copytree(folder, tmp_path / "compiled" / folder.name)
    program = "import studio; print(studio.evaluate('es', 4, engine='fast').mean)"
    outputs = [
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | changes)
        for changes in ({}, {"LANDER_STUDIO_CACHE": str(tmp_path)})
    ]
    assert outputs[0] == outputs[1]
    assert any(tmp_path.rglob("dense.forward*.nbc"))


def test_the_app_and_an_install_share_compiled_code():
    program = (
        "import sys; from studio.lab import exercises; sys.frozen = True; "
        "from studio.kernels import dense, jit; forward = jit.kernel(dense.forward.py_func); "
        "exercises.network(); forward.compile(dense.forward.signatures[0]); "
        "assert forward.stats.cache_hits and not forward.stats.cache_misses"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
