"""What holds for every kind of file."""

import gzip
import os
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from studio.errors import InputError
from studio.formats import limits
from studio.formats.reading import Unclear
from studio.lab.pilots import open_pilot
from tests.formats import fuzz, samples
from tests.formats.samples import assert_acts_like, every_kind, flying_layers, random_layers

KINDS = list(every_kind(flying_layers("relu")))


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_trained_pilot_opens_unaided_whatever_its_name(opened, kind, activation):
    layers = flying_layers(activation)
    pilot = opened(every_kind(layers, activation)[kind], "мій пілот 1.txt")
    assert_acts_like(pilot.policy, samples.outputs(layers, activation))
    assert (pilot.name, pilot.task.actions) == ("мій пілот 1", "discrete")


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_cut_short_is_refused(opened, kind):
    content = every_kind(flying_layers("relu"))[kind]
    for share in 0.1, 0.5, 0.9:
        with pytest.raises(InputError, match="damaged"):
            opened(content[: int(len(content) * share)])


@pytest.mark.parametrize("kind", sorted({*KINDS} - {"genome", "onnx", "npy_flat"}))
def test_bad_networks_are_refused_for_their_cause(opened, kind, monkeypatch):
    monkeypatch.setattr(samples, "pilot_of", lambda *_, good=samples.pilot_of: good(fine, "relu"))
    fine, broken = random_layers(8, 16, 4), random_layers(8, 16, 4)
    broken[0][0][3, 3] = np.nan
    for layers, cause in [
        (broken, "not all finite"),
        (random_layers(4, 16, 2), "another environment"),
        (random_layers(8, 16, 3), "another environment"),
    ]:
        with pytest.raises(InputError, match=cause) as refusal:
            opened(every_kind(layers)[kind])
        assert not isinstance(refusal.value, Unclear)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), "not a pilot"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (samples.zipped({"essay.txt": "words"}), "zip of essay.txt"),
        (samples.npz(timesteps=np.arange(8), results=np.ones((8, 4))), "evaluation scores"),
        (samples.npy(np.ones((100, 7))), r"no network .* \(100×7\)"),
        (pickle.dumps({"score": 3}), "no arrays"),
        (samples.zipped({"a.npy": samples.npy(np.ones(36))}, zipfile.ZIP_BZIP2), "unpack it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_in_plain_words(opened, content, cause):
    with pytest.raises(InputError, match=cause):
        opened(content)


def test_a_large_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "large.pth").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit is 512 MiB"):
        open_pilot(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with pytest.raises(InputError, match="not an ordinary file"):
        open_pilot(path)


def test_unpacking_stops_at_the_limit(opened, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more"):
        opened(samples.npz(*[np.zeros(50_000)] * 3))


def test_a_network_beyond_the_limit_is_refused(opened):
    with pytest.raises(InputError, match="beyond the limit"):
        opened(samples.npz(np.zeros(20_000_001, "f2")))
    deep = random_layers(8, *[3] * 70, 4)
    with pytest.raises(InputError, match="beyond the limit"):
        opened(samples.keras_zip(deep, samples.keras_config(deep, "relu")))


def test_mutated_files_open_or_are_refused(tmp_path):
    contents, results = fuzz.originals(), set()
    for number in range(500):
        (path := tmp_path / "mutant").write_bytes(fuzz.mutant(contents, number))
        results.add(fuzz.attempt(path))
    assert results == {"opened", "refused"}


def test_loading_imports_only_what_the_file_needs_and_starts_no_process(tmp_path):
    for kind, content in every_kind(flying_layers("relu")).items():
        (tmp_path / kind).write_bytes(content)
    script = f"""
import sys, studio, studio.workers
studio.workers._start = None
studio.load_policy("genome")
assert not {{"h5py", "onnx", "studio.formats.foreign"}} & sys.modules.keys()
for kind in {KINDS}:
    assert studio.load_policy(kind)([0] * 8) in range(4)
assert not {{"PySide6", "torch"}} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_a_gzipped_file_opens_under_its_own_name(opened):
    layers = flying_layers("relu")
    pilot = opened(gzip.compress(every_kind(layers)["onnx"]), "mine.onnx.gz")
    assert_acts_like(pilot.policy, samples.outputs(layers, "relu"))
    assert pilot.name == "mine"


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_repository_in_hugging_faces_cache_opens_at_any_level(tmp_path):
    layers = random_layers(8, 16, 4)
    (snapshot := tmp_path / "snapshots" / "abc").mkdir(parents=True)
    (snapshot / "ppo").mkdir()
    (tmp_path / "blobs").mkdir()
    for name, content in samples.sb3_members(samples.ppo_state(layers)).items():
        (blob := tmp_path / "blobs" / str(len(content))).write_bytes(content)
        (snapshot / "ppo" / name).symlink_to(blob)
    for path in tmp_path, snapshot, snapshot / "ppo", snapshot / "ppo" / "policy.pth":
        assert_acts_like(open_pilot(path).policy, samples.outputs(layers, "tanh"))
