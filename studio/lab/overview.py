"""A stored run's archive or species."""

from contextlib import suppress

from studio.errors import InputError
from studio.lab.config import Config
from studio.lab.run import Run
from studio.lab.setup import make_trainer
from studio.trainers.overviews import Overview


def read_overview(run: Run, config: Config) -> Overview | None:
    """None too where the run has lost its checkpoints, or the pilot that it continued from."""
    if config.kind.has_overview and (saved := run.checkpoint(["state"])) and saved.state:
        with suppress(InputError):
            return make_trainer(config).overview(saved.state)
    return None
