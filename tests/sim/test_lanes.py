"""Processors without AVX-512 get narrower blocks, and must fly the same episodes."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core.codegen import get_host_cpu_features

import studio
from studio.kernels.jit import HAS_AVX512
from studio.task import Task

PROGRAM = """
import numpy as np, studio
from studio.sim.fast.engine import FastEngine
from studio.sim.fast.state import LANES
from studio.task import Task
episodes = FastEngine(1).score(Task(), studio.load_policy("ga"), np.arange(70))
print([LANES, episodes.returns.tolist()])
"""


@pytest.mark.skipif(not HAS_AVX512, reason="Every other test already runs on narrow blocks.")
def test_narrow_blocks_fly_as_wide_ones_do(fast, tmp_path):
    features = get_host_cpu_features().replace("+avx512", "-avx512")
    settings = {"NUMBA_CPU_FEATURES": features, "LANDER_STUDIO_CACHE": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], env=os.environ | settings)
    lanes, returns = json.loads(output)
    wide = fast.score(Task(), studio.load_policy("ga"), np.arange(70))
    assert lanes == 8
    assert np.median(np.abs(wide.returns - returns)) < 0.01
