"""The entry point: registers the commands and turns errors into messages."""

import sys
from typing import Annotated

import typer

import photic
from photic.cli.console import fail

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"photic {photic.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Restore colour and contrast in underwater photos and video."""


def main() -> None:
    try:
        app(prog_name="photic")
    except (photic.PhoticError, OSError) as error:
        fail(error)
        sys.exit(1)
