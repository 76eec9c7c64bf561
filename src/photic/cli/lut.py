"""photic lut"""

from pathlib import Path
from typing import Annotated

import typer

from photic.cli.console import out, printable, progress_bar
from photic.cli.options import Model, Overwrite, Strength
from photic.models.catalogue import DEFAULT_MODEL


def lut(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A photo, a clip or a folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .cube file to write.")],
    model: Model = DEFAULT_MODEL,
    strength: Strength = 1.0,
    overwrite: Overwrite = False,
) -> None:
    """Export a grade as a .cube file for Resolve, Premiere or ffmpeg."""
    from photic.enhancer import Enhancer
    from photic.jobs.lut import export_grade

    with progress_bar("Sampling") as show:
        export_grade(source, output, Enhancer(model, strength), overwrite, show)
    out.print(printable(output))
