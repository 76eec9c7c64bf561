"""Naming files, and writing them so that a reader sees all of one or none of it."""

import hashlib
import os
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PARTIAL_SUFFIX = ".partial"


def folded(name: str) -> str:
    """One spelling for names that some disks take as the same: by case, or by form of accent."""
    return unicodedata.normalize("NFC", name).casefold()


def _partial_prefix(destination: Path) -> str:
    """How the names of unfinished copies of `destination` start.

    A hash stands for the name, which may already be as long as the file system allows.
    """
    return ".photic-" + hashlib.sha256(os.fsencode(destination.name)).hexdigest()[:16]


def partial_path(destination: Path) -> Path:
    """A fresh hidden name beside `destination`, which no viewer takes for a finished file."""
    return destination.with_name(
        f"{_partial_prefix(destination)}-{secrets.token_hex(4)}{_PARTIAL_SUFFIX}"
    )


def remove_partials(destinations: Iterable[Path]) -> None:
    """Remove the unfinished copies of these files, and those of no others."""
    prefixes = {(path.parent, _partial_prefix(path)) for path in destinations}
    for folder in {folder for folder, _ in prefixes}:
        with suppress(OSError):
            for path in folder.glob(f".*{_PARTIAL_SUFFIX}"):
                if (folder, path.name.rpartition("-")[0]) in prefixes:
                    path.unlink()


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
