"""The `lander-studio` command. Worker processes import this module, so it imports little."""

import sys
from multiprocessing import freeze_support

from studio.errors import InputError, StudioError


def main() -> None:
    freeze_support()
    try:
        from studio.cli.app import run

        run(sys.argv[1:])
    except StudioError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
