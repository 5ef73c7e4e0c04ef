"""`convert`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli import flags
from studio.cli.reading import open_as_told, with_reading_flags
from studio.lab.exports import check_export
from studio.lab.pilots import locate, save_pilot


@with_reading_flags
def convert(
    context: typer.Context,
    path: flags.PilotPath,
    out: Annotated[Path, typer.Option(metavar="FILE.genome|onnx", help="The file to write.")],
) -> None:
    """Write any pilot as a genome, or any network as ONNX."""
    check_export(out, [locate(path)[0]])
    pilot = open_as_told(path, context)
    save_pilot(pilot, out)
    print(*pilot.notes, f"Wrote {out}: {pilot.policy.summary}", sep="\n")
