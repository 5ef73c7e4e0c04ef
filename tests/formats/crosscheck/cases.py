"""What the makers share: the observations, and how a case's expected actions are saved."""

import json
import sys
from pathlib import Path

import numpy as np

FOLDER = Path(sys.argv[1])
_rng = np.random.default_rng(0)
OBSERVATIONS = _rng.normal(size=(1000, 8)).astype(np.float32)
OBSERVATIONS[:, 6:] = _rng.integers(2, size=(1000, 2))


def place(name):
    """Each case has a folder of its own, so that no vecnormalize.pkl lies beside a stranger."""
    folder = FOLDER / name.replace(".", "_")
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def expect(path, outputs, **reading):
    """Record what the library itself does. Untrained bare weights need their `reading`."""
    outputs = np.asarray(outputs)
    if outputs.ndim == 2:
        outputs = outputs.argmax(1) if outputs.shape[1] == 4 else outputs.clip(-1, 1)
    case = {"file": path.name, "reading": reading, "actions": outputs.tolist()}
    path.with_name("case.json").write_text(json.dumps(case))
