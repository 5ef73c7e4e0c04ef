"""Compares the studio's actions with those of the libraries that wrote each file.

The makers need torch or TensorFlow, so run them in environments of their own:

    python make_sb3.py FOLDER       torch, sb3-contrib, onnxscript, gymnasium[box2d]
    python make_torch.py FOLDER     torch, safetensors, onnxscript
    python make_keras.py FOLDER     keras 3 with KERAS_BACKEND=torch, or tensorflow 2.15 and tf2onnx
                                    (with onnx below 1.18)

Then run `python check.py FOLDER` with the studio and onnxruntime. It checks the ONNX export too.
"""

import json
import sys

import numpy as np
import onnxruntime
from cases import FOLDER, OBSERVATIONS

from studio.errors import InputError
from studio.formats.onnx_export import dump_onnx
from studio.formats.reading import Reading
from studio.lab.pilots import open_pilot

TOLERANCE = 1e-3  # on a throttle. A discrete action must be the same.


def main():
    cases, failed, worst = sorted(FOLDER.glob("*/case.json")), 0, np.zeros(2)
    for path in cases:
        case = json.loads(path.read_text())
        try:
            pilot = open_pilot(path.with_name(case["file"]), Reading.parse(case["reading"]))
        except InputError as error:
            failed += 1
            print(f"FAILED {error} {error.__cause__.__cause__!r}")
            continue
        ours = pilot.policy(OBSERVATIONS)
        session = onnxruntime.InferenceSession(dump_onnx(pilot))
        (exported,) = session.run(["action"], {"observation": OBSERVATIONS})
        gaps = [
            np.abs(ours - theirs).max() if np.shape(theirs) == ours.shape else np.inf
            for theirs in (case["actions"], exported)
        ]
        worst = np.maximum(worst, gaps)
        if max(gaps) > TOLERANCE:
            failed += 1
            print(f"FAILED {case['file']}: differs by {gaps[0]:.2g}, its export by {gaps[1]:.2g}")
    print(f"{len(cases) - failed} of {len(cases)} files match on {len(OBSERVATIONS)} observations.")
    print(f"Largest difference: {worst[0]:.2g} on import, {worst[1]:.2g} on export.")
    return bool(failed or not cases)


if __name__ == "__main__":
    sys.exit(main())
