"""The look that a run gives its files: a model's, one locked grade, or a saved one."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from photic.enhancer import Enhancer, Grader
from photic.errors import InputError, MediaError, MissingExtraError
from photic.grade.grade import Grade
from photic.grade.pixels import AnyImage
from photic.grade.spaces import ColourSpace
from photic.grade.thumbnail import grid
from photic.jobs.task import Task
from photic.media.photos.budget import photo_pool
from photic.models.catalogue import DEFAULT_MODEL, SHIPPED, model_path

LOCK_SAMPLE = 48

SampleProgress = Callable[[int, int], None]


@dataclass(frozen=True)
class FixedGrade:
    """Stands in for an Enhancer, and gives every picture the same grade."""

    grade: Grade
    strength: float
    has_grade = True

    def estimate(
        self, image: np.ndarray | Image.Image, *, space: ColourSpace | None = None
    ) -> Grade:
        return self.grade

    def __call__(self, image: AnyImage, *, space: ColourSpace | None = None) -> AnyImage:
        return self.grade.apply(image, space=space)


@dataclass(frozen=True)
class Look:
    grader: Grader
    #: The model or .cube file as the user named it, and the hash of its content.
    name: str
    sha256: str
    #: The hash of the one grade that all files get, if they do.
    grade_sha256: str | None = None


def choose_look(
    tasks: Sequence[Task],
    model: str | None,
    strength: float,
    lock: bool,
    lut: Path | None,
    progress: SampleProgress = lambda *_: None,
) -> Look:
    if lut is not None:
        if model is not None or lock:
            raise InputError(
                "--lut is a finished grade, so it goes with neither --model nor --lock"
            )
        grade = Grade.load(lut).at_strength(strength)
        return _fixed(grade, strength, str(lut), hashlib.sha256(lut.read_bytes()).hexdigest())
    name = model or DEFAULT_MODEL
    # A cluster's workers load the model themselves, from folders of their own.
    enhancer = Enhancer(name if name in SHIPPED else model_path(name).absolute(), strength)
    if lock and tasks:
        grade = shared_grade(tasks, enhancer, progress)
        return _fixed(grade, strength, name, enhancer.model.sha256)
    return Look(enhancer, name, enhancer.model.sha256)


def _fixed(grade: Grade, strength: float, name: str, sha256: str) -> Look:
    table_sha256 = hashlib.sha256(grade.table.tobytes()).hexdigest()
    return Look(FixedGrade(grade, strength), name, sha256, table_sha256)


def shared_grade(tasks: Sequence[Task], grader: Grader, progress: SampleProgress) -> Grade:
    """The mean grade of files spread evenly through `tasks`. Unreadable ones are left out."""

    def estimate(task: Task) -> Grade | MediaError:
        try:
            if task.kind == "video":
                from photic.jobs.video import estimate_video

                return estimate_video(task.source, grader)
            from photic.jobs.photo import estimate_photo

            return estimate_photo(task.source, grader)
        except (MediaError, InputError, MissingExtraError) as error:
            return MediaError(f"{task.source}: {error}")

    sample = [tasks[index] for index in grid(len(tasks), min(len(tasks), LOCK_SAMPLE))]
    results = []
    progress(0, len(sample))
    with photo_pool() as pool:
        for result in pool.map(estimate, sample):
            results.append(result)
            progress(len(results), len(sample))
    if all(isinstance(result, MediaError) for result in results):
        raise MediaError(str(results[0]))
    return Grade.mean(result for result in results if isinstance(result, Grade))
