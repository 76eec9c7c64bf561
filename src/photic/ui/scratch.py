"""The private folder that holds uploads and results while the page runs."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "photic-ui-"
_LOCK = "in-use.lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder that is removed after the block or, if the process is killed, by the next one."""
    _remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    try:
        with FileLock(folder / _LOCK):
            (folder / "files").mkdir()
            yield folder / "files"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned() -> None:
    # "files" is made under the lock, so a folder that has it and is not locked has no owner.
    for files in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/files"):
        folder = files.parent
        with suppress(OSError):  # it is in use, or another user's
            if not folder.is_symlink() and (folder / _LOCK).is_file():
                with FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(files)
                shutil.rmtree(folder)
