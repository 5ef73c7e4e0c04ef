"""Says plainly when a release of Numba has changed the private parts that the kernels lean on."""

import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import studio

START = """
import numpy as np
from studio.kernels.table import cell_of, cells_of
from studio.kernels.jit import routine
import numba
cells = np.zeros(1, np.intp)
cells_of(np.zeros((6, 1), np.float32), np.ones((1, 8), np.float32), cells)
assert cells[0] == 255
"""
CHECKS = {
    "aligned stacks": "assert 'alignstack' in cells_of.inspect_llvm(cells_of.signatures[0])",
    "the cache's folder": "assert 'table-' in cells_of.stats.cache_path",
    "no reference counts": "assert 'NRT_incref' not in cell_of.inspect_llvm(cell_of.signatures[0])",
    "unoptimised routines": "assert 'alloca' in cell_of.inspect_llvm(cell_of.signatures[0])",
    "one compile for all constants": (
        "double = routine(lambda x: 2 * x)\n"
        "assert numba.njit(lambda: double(1) + double(2))() == 6 and len(double.signatures) == 1"
    ),
}


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """These must run even when nothing else compiles."""


def run(program, cache, **variables):
    environment = os.environ | {"LANDER_STUDIO_CACHE": str(cache)} | variables
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_numbas_private_api_still_works_as_the_kernels_expect(tmp_path):
    steps = "".join(f"print({name!r})\n{check}\n" for name, check in CHECKS.items())
    done = run(f"print('importing and compiling')\n{START}{steps}", tmp_path)
    assert done.returncode == 0, (
        f"Numba {version('numba')} has changed a private API, and broken "
        f"{done.stdout.splitlines()[-1]}. Mend studio/kernels/numba_internals.py, or keep the "
        f"earlier release.\n{done.stderr}"
    )


def test_only_one_module_uses_it():
    private = re.compile(r"numba\.core|\._cache\b|get_call_template|_nrt")
    sources = Path(studio.__file__).parent.rglob("*.py")
    assert [p.name for p in sources if private.search(p.read_text("utf-8"))] == [
        "numba_internals.py"
    ]


def test_disabling_the_jit_leaves_the_studio_working_and_the_users_own_code_uncompiled(tmp_path):
    program = f"""{START}
import studio
assert studio.load_policy("dqn")(np.zeros(8)) in range(4)
own = lambda: 1
assert numba.njit(own) is own
"""
    done = run(program, tmp_path, NUMBA_DISABLE_JIT="1")
    assert (done.returncode, done.stderr) == (0, "")
