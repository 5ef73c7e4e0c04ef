"""What `make run` starts: the window, or where none can open, the default run in the terminal."""

import sys

from studio.cli.encoding import print_in_any_encoding
from studio.errors import StudioError


def demo() -> None:
    from studio.cli.window import missing_libraries, obstacle, open_window

    print_in_any_encoding()
    if not (cause := obstacle()):
        open_window([])
        return
    from studio.cli.plot import plot
    from studio.cli.terminal import halt_on_interrupt, say
    from studio.cli.train import train_run
    from studio.lab.config import make_config
    from studio.lab.setup import create_run

    say(f"No window can open: {cause}\nTraining the default preset in the terminal instead.\n")
    with halt_on_interrupt() as halt:
        train_run(run := create_run(make_config()), {}, None, False, halt)
    plot([run.folder], run.folder / ("fitness.csv" if missing_libraries() else "fitness.png"))


if __name__ == "__main__":
    from typer import Exit

    try:
        demo()
    except StudioError as error:
        sys.exit(str(error))
    except Exit, KeyboardInterrupt:
        sys.exit(130)
