"""Writing files so that a reader sees all of one or none of it."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


def partial_prefix(destination: Path) -> str:
    """How the names of unfinished copies of `destination` start.

    A hash stands for the name, which may already be as long as the file system allows.
    """
    return ".photic-" + hashlib.sha256(os.fsencode(destination.name)).hexdigest()[:16]


def partial_path(destination: Path) -> Path:
    """A fresh hidden name beside `destination`, which no viewer takes for a finished file."""
    return destination.with_name(
        f"{partial_prefix(destination)}-{secrets.token_hex(4)}{PARTIAL_SUFFIX}"
    )


@contextmanager
def atomic_write(destination: Path) -> Iterator[Path]:
    """Yield a path to write to. It replaces `destination` only if the block succeeds."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(destination)
    try:
        yield partial
        partial.replace(destination)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename, error.filename2 = str(destination), None  # the name that the user knows
        raise
    finally:
        with suppress(OSError):
            partial.unlink()
