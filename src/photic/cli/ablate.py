"""`photic ablate`."""

from pathlib import Path
from typing import Annotated

import typer

from photic.cli import train as shared
from photic.cli.console import out
from photic.errors import InputError, needs_extra


def ablate(
    data: shared.Data,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for runs and tables.")
    ],
    arch: Annotated[
        str | None, typer.Option(help="rsfdm or mien. By default the recipe's, or both.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many times each variant is trained.")] = 2,
    only: Annotated[
        list[str] | None, typer.Option(metavar="VARIANT", help="Just this variant, such as full.")
    ] = None,
    recipe: shared.RecipeName = None,
    steps: shared.Steps = None,
    settings: shared.Settings = None,
    validation: shared.Validation = None,
    device: shared.Device = "cpu",
) -> None:
    """Train and tabulate the variants in the papers' ablation tables. Run it again to resume."""
    if only and not arch:
        raise InputError("--only needs --arch, as each network has its own variants")
    with needs_extra("train"):
        from photic.training import ablation

        for name in [arch] if arch else ablation.architectures(recipe):
            with shared.printing_observer() as observer:
                tables = ablation.ablate(
                    data,
                    output,
                    name,
                    seeds=seeds,
                    only=only or (),
                    recipe=recipe,
                    changes=shared.recipe_changes(settings, steps=steps),
                    validation=validation,
                    device=device,
                    observer=observer,
                )
            out.print(tables)
