"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

MODEL_HELP = "A name that `photic models` lists, or a model.onnx from `photic train`."

Model = Annotated[str, typer.Option(metavar="NAME|FILE", help=MODEL_HELP)]
ModelUnlessLut = Annotated[str | None, typer.Option(metavar="NAME|FILE", help=MODEL_HELP)]
Lut = Annotated[Path | None, typer.Option(help="Apply this .cube file, not a model.")]
Strength = Annotated[float, typer.Option(min=0, max=1, help="From 0 (no change) to 1.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace outputs that exist.")]
