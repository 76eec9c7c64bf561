"""Where a run's tasks are carried out: on this machine's threads, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import TYPE_CHECKING

from photic.cores import core_count
from photic.errors import InputError, needs_extra
from photic.jobs.task import Attempt, Options, Task, attempt

if TYPE_CHECKING:
    from photic.enhancer import Grader

ClipProgress = Callable[[Task, int, int | None], None]


def run_here(
    tasks: list[Task], grader: "Grader", options: Options, progress: ClipProgress
) -> Generator[tuple[Task, Attempt], None, None]:
    """Photos go one to a core. Clips follow one at a time, as each uses every core."""
    pool = ThreadPoolExecutor(core_count())
    try:
        yield from _a_few_at_a_time(
            (task for task in tasks if task.kind != "video"),
            lambda task: pool.submit(attempt, task, grader, options),
            lambda: 2 * core_count(),
        )
    finally:
        pool.shutdown(cancel_futures=True)
    for task in tasks:
        if task.kind == "video":
            yield task, attempt(task, grader, options, partial(progress, task))


def run_on_cluster(
    tasks: list[Task], grader: "Grader", options: Options, scheduler: str
) -> Generator[tuple[Task, Attempt], None, None]:
    """Workers must see the files under the same absolute paths as this machine does."""
    with needs_extra("cluster"):
        from distributed import Client

    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        # Sent once. As a task's result, unlike scattered data, it outlives a worker's death.
        shared = client.submit(next, iter([grader]), pure=False)
        executor = client.get_executor(pure=False)

        def submit(task: Task) -> Future[Attempt]:
            absolute = Task(task.source.absolute(), task.destination.absolute(), task.kind)
            return executor.submit(attempt, absolute, shared, options)

        yield from _a_few_at_a_time(tasks, submit, lambda: 32 + 4 * sum(client.nthreads().values()))


def _a_few_at_a_time(
    tasks: Iterable[Task], submit: Callable[[Task], Future[Attempt]], room: Callable[[], int]
) -> Iterator[tuple[Task, Attempt]]:
    """Keep at most `room()` tasks submitted, so that memory does not grow with their number."""
    waiting = deque(tasks)
    running: dict[Future[Attempt], Task] = {}
    limit = 0
    while waiting or running:
        if len(running) <= limit * 3 // 4:  # in bursts, since `room` may ask a scheduler
            limit = room()
            while waiting and len(running) < limit:
                task = waiting.popleft()
                running[submit(task)] = task
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            task = running.pop(future)
            try:
                result = future.result()
            except Exception as error:  # the cluster gave the task up
                result = Attempt(None, f"no worker finished it: {error!r}")
            yield task, result
