"""The `lander-studio` command. Worker processes import this module, so it imports little."""

import atexit
import gc
import os
import sys

from studio import workers
from studio.cli.loading import quit_on_interrupt
from studio.cli.no_console import errors_in_a_box
from studio.errors import Halted, InputError, StudioError
from studio.sim import gym_worker


def main() -> None:
    # No hot loop uses BLAS, whose idle threads would spin in every worker.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] == [workers.FLAG]:
        workers.main()
        return
    atexit.register(gc.freeze)  # A last collection would only delay the exit.
    gc.disable()  # Imports make no garbage. `run` turns it on again.
    try:
        with errors_in_a_box():
            with quit_on_interrupt():
                if sys.argv[1:2] in (["train"], ["evaluate"]):
                    gym_worker.start_early()
                from studio.cli.app import run
            run(sys.argv[1:])
    except StudioError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt, Halted:
        sys.unraisablehook = lambda _: None  # Objects that were half made complain as they die.
        sys.exit(130)
