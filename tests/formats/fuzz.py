"""Opens mutated files. Each must give a pilot that acts, or one line of refusal.

    python -m tests.formats.fuzz COUNT [FILE]...

runs that many, from the samples and any files given, under a memory cap (so on Linux or macOS). It
survives crashes and hangs, and keeps the files that caused them in the current folder. Unpickling
a class or starting a program counts as a crash.
"""

import io
import multiprocessing
import random
import sys
import tempfile
import time
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

from studio.errors import InputError
from studio.lab.pilots import open_pilot
from tests.formats import samples

MEMORY_CAP = 3 * 2**30  # of address space, over a gigabyte of which the libraries reserve
PATIENCE = 20  # seconds
RUNS_CODE = {"pickle.find_class", "os.system", "os.exec", "os.posix_spawn", "subprocess.Popen"}
EXTREMES = [b"\0" * 4, b"\xff" * 4, b"\xff" * 8, b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f", b"\0" * 8]


def originals():
    return list(samples.every_kind(samples.flying_layers("relu")).values())


def mutate(content, rng):
    """Zips are mostly mutated inside, where their checksums would otherwise stop everything."""
    if content[:2] == b"PK" and rng.random() < 0.8:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        weights = [1 if name[-1].isdigit() and "/" in name else 8 for name in members]
        (name,) = rng.choices(list(members), weights)
        return samples.zipped(members | {name: mutate(members[name], rng)})
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4, 16])):
        # Structure tends to come first, and lies in the bytes that are not padding.
        reach = len(data) if rng.random() < 0.6 else min(len(data), 2000)
        places = [rng.randrange(reach + 1) for _ in range(3)]
        at = next((place for place in places if any(data[place : place + 2])), places[0])
        match rng.choices(["flip", "byte", "extreme", "cut", "copy", "end"], [6, 6, 4, 1, 1, 1])[0]:
            case "flip" if at < len(data):
                data[at] ^= 1 << rng.randrange(8)
            case "byte":
                data[at : at + 1] = rng.randbytes(1)
            case "extreme":
                data[at : at + len(extreme)] = (extreme := rng.choice(EXTREMES))
            case "cut":
                del data[at : at + rng.randrange(1, 32)]
            case "copy":
                data[at:at] = data[places[1] : places[1] + rng.randrange(1, 64)]
            case "end":
                del data[at:]
    return bytes(data)


def mutant(contents, number):
    return mutate(contents[number % len(contents)], random.Random(number))


def attempt(path):
    try:
        policy = open_pilot(path).policy
    except InputError as error:
        assert str(path) in str(error) and "\n" not in str(error), error
        return "refused"
    assert np.isfinite(policy(samples.OBSERVATIONS[:4])).all()
    return "opened"


def _serve(connection):
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as folder:  # Numba unpickles its kernels at their first use.
        for content in originals():
            (path := Path(folder, "original")).write_bytes(content)
            attempt(path)
    sys.addaudithook(lambda event, _: event in RUNS_CODE and sys.exit(f"It ran code: {event}"))
    connection.send("ready")
    while True:
        path = connection.recv()
        connection.send(attempt(path))


def main(count, files):
    contents = originals() + [Path(file).read_bytes() for file in files]
    tally, slowest, worker = Counter(), 0.0, None
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mutant")
        for number in range(count):
            if worker is None:
                ours, theirs = context.Pipe()
                (worker := context.Process(target=_serve, args=(theirs,), daemon=True)).start()
                theirs.close()
                ours.recv()
            path.write_bytes(content := mutant(contents, number))
            started = time.monotonic()
            ours.send(str(path))
            try:
                result = ours.recv() if ours.poll(PATIENCE) else "hung"
            except EOFError:
                result = "crashed"
            tally[result] += 1
            if result in ("hung", "crashed"):
                print(f"{result} on mutant-{number}", flush=True)
                Path(f"mutant-{number}").write_bytes(content)
                worker.kill()
                worker = None
            else:
                slowest = max(slowest, time.monotonic() - started)
    if worker:
        worker.kill()
    print(f"{dict(tally)}; the slowest took {slowest:.1f} s")
    return bool(tally["hung"] or tally["crashed"])


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
