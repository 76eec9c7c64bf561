"""`photic models`."""

from typing import Annotated

import typer

from photic.cli.console import out, printable
from photic.models.catalogue import SHIPPED


def models(
    model: Annotated[
        str | None,
        typer.Argument(metavar="[NAME|FILE]", help="Show this model's details and its recipe."),
    ] = None,
) -> None:
    """List the models that ship with Photic, or describe one."""
    if model is None:
        for name, description in SHIPPED.items():
            out.print(f"{name:<8}{description}")
        return
    from photic.models.model import GradeModel, load_model

    loaded = load_model(model)
    facts = {
        "architecture": loaded.metadata.get("photic_arch", "unknown"),
        "gives a LUT": "yes" if isinstance(loaded, GradeModel) else "no",
        "thumbnail": f"{loaded.thumbnail_size}x{loaded.thumbnail_size}",
        "written by": f"Photic {loaded.metadata.get('photic_version', '')}",
        "training": loaded.metadata.get("photic_training", "unknown"),
        "sha256": loaded.sha256,
    }
    for name, value in facts.items():
        out.print(printable(f"{name:<14}{value}"))
    out.print(printable(f"\n{loaded.metadata.get('photic_recipe', '')}".rstrip()))
