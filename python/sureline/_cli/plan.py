"""Deciding which files the command reads and writes, before it does either."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sureline._cli.formats import FORMATS, Format, format_of

_IMAGE_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".npy"),
    *(".bmp", ".gif", ".webp", ".avif", ".jp2", ".pbm", ".pgm", ".ppm"),
}


class Job(NamedTuple):
    image: Path
    outputs: dict[Path, Format]


class UsageError(Exception):
    """A command that cannot be carried out as given."""


def plan(inputs: Sequence[Path], out: str, formats: Sequence[Format]) -> list[Job]:
    """One job for each image. No two write the same file, and none writes an input."""
    target = Path(out)
    names = _images(inputs, target)
    is_single = len(inputs) == 1 and not inputs[0].is_dir()
    is_folder = target.is_dir() or out.endswith(("/", os.sep))
    if not is_folder and (format_of(target) or (is_single and target.suffix)):
        jobs = [_single_job(list(names), target, formats)]
    elif target.exists() and not target.is_dir():
        raise UsageError(f"{out} is a file, not a folder")
    else:
        chosen = formats or [FORMATS["svg"]]
        jobs = [
            Job(image, {target / (stem + format.suffix): format for format in chosen})
            for image, stem in _distinct_stems(names).items()
        ]
    _check_clashes(jobs)
    return jobs


def _images(inputs: Sequence[Path], target: Path) -> dict[Path, Path]:
    """Each image once, with its name within the folder that it was found through."""
    found: dict[str, tuple[Path, Path]] = {}
    for given in inputs:
        root = given if given.is_dir() else given.parent
        images = list(_images_under(given, target)) if given.is_dir() else [given]
        if not images:
            raise UsageError(f"there are no images in {given}")
        for image in images:
            found.setdefault(os.path.abspath(image), (image, image.relative_to(root)))
    return dict(found.values())


def _images_under(folder: Path, target: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        may_hold_results = Path(parent).resolve().is_relative_to(target.resolve())
        for name in sorted(files):
            path = Path(parent, name)
            is_image = path.suffix.lower() in _IMAGE_SUFFIXES and not name.startswith(".")
            if is_image and not (may_hold_results and _is_result(path)):
                yield path


def _is_result(path: Path) -> bool:
    format = format_of(path)
    return format is not None and path.is_file() and format.wrote(path)


def _single_job(images: list[Path], target: Path, formats: Sequence[Format]) -> Job:
    format = format_of(target)
    if format is None:
        suffixes = ", ".join(format.suffix for format in FORMATS.values())
        raise UsageError(f"{target} must end in one of {suffixes}, or in / if it is a folder")
    if len(images) > 1:
        raise UsageError(f"{len(images)} images cannot all go to {target}: give a folder")
    if any(other != format for other in formats):
        raise UsageError(f"{target} cannot hold the formats asked for: give a folder")
    return Job(images[0], {target: format})


def _distinct_stems(names: dict[Path, Path]) -> dict[Path, str]:
    """Images that would share a name keep their suffix, and then as many folders as it takes."""
    choices = {}
    for image, name in names.items():
        parts = Path(os.path.abspath(image)).parts[1:]
        longer = (Path(*parts[-count:]) for count in range(len(name.parts), len(parts) + 1))
        choices[image] = [str(name.with_suffix("")), *map(str, longer)]
    while True:
        # Many file systems ignore case.
        uses = Counter(stems[0].casefold() for stems in choices.values())
        shared = [stems for stems in choices.values() if uses[stems[0].casefold()] > 1]
        if not any(len(stems) > 1 for stems in shared):
            return {image: stems[0] for image, stems in choices.items()}
        for stems in shared:
            stems[:] = stems[1:] or stems


def _check_clashes(jobs: list[Job]) -> None:
    inputs = {_identity(job.image) for job in jobs}
    written: dict[Path, Path] = {}
    for job in jobs:
        for output in job.outputs:
            if _identity(output) in inputs:
                raise UsageError(f"{output} is an input, and would be overwritten")
            if (other := written.setdefault(output, job.image)) != job.image:
                raise UsageError(f"{other} and {job.image} would both be written to {output}")


def _identity(path: Path) -> object:
    """The same for every name of one file."""
    try:
        status = path.stat()
    except OSError:
        return os.path.abspath(path)
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def check_replaceable(jobs: list[Job]) -> None:
    """Earlier results may be replaced, and nothing else."""
    for job in jobs:
        for output, format in job.outputs.items():
            if output.is_file() and output.stat().st_size and not format.wrote(output):
                raise UsageError(f"{output} was not written by sureline; --overwrite replaces it")


def unfinished(jobs: list[Job]) -> list[Job]:
    """The jobs cut down to their outputs that are missing, or older than the image."""

    def is_done(image: Path, output: Path) -> bool:
        return (
            image.exists()
            and output.is_file()
            and output.stat().st_size > 0
            and output.stat().st_mtime >= image.stat().st_mtime
        )

    left = (
        Job(image, {path: format for path, format in outputs.items() if not is_done(image, path)})
        for image, outputs in jobs
    )
    return [job for job in left if job.outputs]
