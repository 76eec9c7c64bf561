"""Which photos to score, and against which references."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from photic.errors import InputError
from photic.files import folded, subfolders
from photic.media.discovery import find_photos
from photic.media.pairs import match_by_stem


@dataclass(frozen=True)
class Sample:
    name: str  # the path within its folder
    path: Path
    reference: Path | None = None


class Skipped(NamedTuple):
    """A file that no score covers."""

    path: Path
    kind: Literal["no_reference", "no_image", "mismatched_size", "unreadable"]
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


def locate(source: Path, reference: Path | None) -> tuple[Path, Path | None]:
    """Where the images and references are. A folder with raw/ and reference/ holds both."""
    for path in (source, reference):
        if path is not None and not path.exists():
            raise InputError(f"{path} does not exist.")
    within = subfolders(source) if source.is_dir() else {}
    if "raw" in within and "reference" in within:
        return within["raw"], reference or within["reference"]
    if reference is not None and source.is_dir() and not reference.is_dir():
        raise InputError(f"The references of a folder must be a folder, and {reference} is not.")
    return source, reference


def find_samples(source: Path, reference: Path | None) -> tuple[list[Sample], list[Skipped]]:
    """The samples of a folder or a single photo, and the files that have no partner."""
    if not source.is_dir():
        if reference is not None and reference.is_dir():
            reference = _reference_of(source, reference)
        return [Sample(source.name, source, reference)], []

    pairs: list[tuple[Path, Path | None]]
    skipped = []
    if reference is None:
        pairs = [(path, None) for path in find_photos(source)]
    else:
        matching = match_by_stem(source, reference)
        pairs = list(matching.pairs)
        skipped += [
            Skipped(path, "no_reference", "no reference has the same stem")
            for path in _outside(matching.without_reference, source, reference)
        ]
        skipped += [
            Skipped(path, "no_image", "no image has the same stem as this reference")
            for path in _outside(matching.without_raw, reference, source)
        ]
    if not pairs and not skipped:
        raise InputError(f"There are no photos in {source}.")
    return [Sample(p.relative_to(source).as_posix(), p, r) for p, r in pairs], skipped


def _reference_of(photo: Path, folder: Path) -> Path:
    namesakes = [
        path
        for path in find_photos(folder)
        if path.parent == folder and folded(path.stem) == folded(photo.stem)
    ]
    if len(namesakes) != 1:
        how_many = "More than one" if namesakes else "No"
        raise InputError(f"{how_many} reference in {folder} has the same stem as {photo}.")
    return namesakes[0]


def _outside(paths: list[Path], folder: Path, other: Path) -> list[Path]:
    """`paths` of `folder`, less those that belong to the `other` folder nested within it."""
    if not other.resolve().is_relative_to(folder.resolve()):
        return paths
    nested = folder / other.resolve().relative_to(folder.resolve())
    return [path for path in paths if not path.is_relative_to(nested)]
