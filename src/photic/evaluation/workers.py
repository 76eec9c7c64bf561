"""The threads or processes that score a folder."""

import signal
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context

import cv2

from photic.cores import core_count
from photic.errors import PhoticError

_MOST_THREADS = 4  # scoring holds the GIL for about a sixth of its time
_PHOTOS_A_PROCESS = 10  # enough to repay the second that a process takes to start
_MOST_PROCESSES = 61  # Windows' limit


@contextmanager
def worker_pool(jobs: int | None, photos: int, processes: bool) -> Iterator[Executor]:
    """A pool of `jobs` workers, or one a core. Leaving it drops the work that has not begun."""
    workers = jobs or core_count()
    pool: Executor
    if processes and workers > _MOST_THREADS and photos >= _PHOTOS_A_PROCESS * workers:
        pool = ProcessPoolExecutor(min(workers, _MOST_PROCESSES), get_context("spawn"), _start)
    else:
        pool = ThreadPoolExecutor(workers)
    try:
        yield pool
    except BrokenExecutor as error:
        raise PhoticError("A worker was ended, perhaps for memory. Try fewer --jobs.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    cv2.setNumThreads(1)
