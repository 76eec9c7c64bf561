"""What commands print. File names and metadata are never read as Rich markup."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rich.console import Console

# Redirected output on Windows has no arrows, nor most scripts. Python does the same for stderr.
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="backslashreplace")

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


class ShowProgress(Protocol):
    def __call__(self, done: int, total: int | None, detail: str = "") -> None: ...


def printable(text: object) -> str:
    """`text` with control characters and undecodable bytes spelled out."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(text))


def warn(message: object) -> None:
    err.print(f"note: {printable(message)}", style="yellow")


def fail(message: object) -> None:
    err.print(f"error: {printable(message)}", style="red")


@contextmanager
def progress_bar(label: str) -> Iterator[ShowProgress]:
    """A bar with the time left, shown on a terminal only."""
    if not err.is_terminal:
        yield lambda done, total, detail="": None
        return
    from rich import progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[detail]}", markup=False),
        console=err,
        transient=True,
    ) as bar:
        task = bar.add_task(printable(label), total=None, detail="")
        yield lambda done, total, detail="": bar.update(
            task, completed=done, total=total, detail=printable(detail)
        )
