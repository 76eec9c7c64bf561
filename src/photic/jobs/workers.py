"""Where a run's tasks are carried out: on this machine's threads, or on a Dask cluster."""

import logging
import pickle
import secrets
import socket
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import photic
from photic.cores import core_count
from photic.errors import InputError, PhoticError, needs_extra
from photic.jobs.task import Attempt, Options, Task, attempt
from photic.media.photos.budget import photo_pool

if TYPE_CHECKING:
    from distributed import Client

    from photic.enhancer import Grader

ClipProgress = Callable[[Task, int, int | None], None]


def run_here(
    tasks: list[Task], grader: "Grader", options: Options, progress: ClipProgress
) -> Generator[tuple[Task, Attempt], None, None]:
    """Photos go one to a core. Clips follow one at a time, as each uses every core."""
    with photo_pool() as pool:
        yield from _a_few_at_a_time(
            (task for task in tasks if task.kind != "video"),
            lambda task: pool.submit(attempt, task, grader, options),
            lambda: 2 * core_count(),
        )
    for task in tasks:
        if task.kind == "video":
            yield task, attempt(task, grader, options, partial(progress, task))


def run_on_cluster(
    tasks: list[Task], grader: "Grader", options: Options, scheduler: str
) -> Generator[tuple[Task, Attempt], None, None]:
    """Workers must see the files under the same absolute paths as this machine does."""
    with _connected(scheduler) as client:
        # Sent once. As a task's result, unlike scattered data, it outlives a worker's death.
        # Packed, so that a model is loaded by the task, which can say if it is missing.
        shared = client.submit(bytes, pickle.dumps((grader, secrets.token_hex(8))), pure=False)
        executor, expected = client.get_executor(pure=False), _fingerprint(grader)

        def submit(task: Task) -> Future[Attempt]:
            absolute = Task(task.source.absolute(), task.destination.absolute(), task.kind)
            return executor.submit(_attempt_if_alike, absolute, shared, options, expected)

        try:
            yield from _a_few_at_a_time(
                tasks, submit, lambda: 32 + 4 * sum(client.nthreads().values())
            )
        except Exception as error:  # a lost connection shows as one of many errors
            raise PhoticError(
                f"the scheduler at {scheduler} was lost ({error!r}); "
                "the same command finishes the rest"
            ) from error


def _connected(scheduler: str) -> "Client":
    import asyncio

    with needs_extra("cluster"):
        import dask
        from distributed import Client, Security
        from distributed.comm import connect

    # It logs a traceback for a lost connection, which is raised as an error here.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)

    async def greet() -> None:
        """A Client would wait for ever on a port that stays silent, as the dashboard's does."""
        seconds = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        async with asyncio.timeout(seconds):
            await (await connect(scheduler, **Security().get_connection_args("client"))).close()

    try:
        asyncio.run(greet())
        return Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = str(error) or "its usual port is 8786"
        raise InputError(f"no Dask scheduler answers at {scheduler}: {cause}") from error


def _fingerprint(grader: "Grader") -> str:
    """What must agree on every machine. Workers load a model from their own disks."""
    model = getattr(grader, "model", None)
    return f"Photic {photic.__version__}" + (f" with model {model.sha256[:16]}" if model else "")


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> "Grader":
    """Once a run: the random token beside the grader makes the next run read the disk again."""
    return pickle.loads(packed)[0]


def _attempt_if_alike(task: Task, packed: bytes, options: Options, expected: str) -> Attempt:
    worker = f"the worker on {socket.gethostname()}"
    try:
        grader = _unpacked(packed)
    except (PhoticError, OSError) as error:
        return Attempt(None, f"{worker} cannot load the model: {error}")
    if (found := _fingerprint(grader)) != expected:
        return Attempt(None, f"{worker} has {found}, not {expected}")
    return attempt(task, grader, options)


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
            except CancelledError:
                raise
            except Exception as error:  # the cluster gave the task up
                result = Attempt(None, f"no worker finished it: {error!r}")
            yield task, result
