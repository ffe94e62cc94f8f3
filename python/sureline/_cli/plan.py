"""Deciding which files the command reads and writes, before it does either."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sureline._cli.formats import FORMATS, Format, format_of
from sureline._cli.inputs import UsageError, expanded, images_in
from sureline._cli.record import Records, image_digest
from sureline._io.files import opened

STANDARD_OUTPUT = Path("-")


class Output(NamedTuple):
    path: Path
    format: Format
    plane: int = 0


class Job(NamedTuple):
    image: Path
    name: str
    """What a table calls the image."""
    outputs: list[Output]
    planes: int
    """How many the outputs were planned for."""
    companions: tuple[Path, ...]

    @property
    def files(self) -> tuple[Path, ...]:
        """All that the results depend on."""
        return self.image, *self.companions


class _Layout(NamedTuple):
    tags: list[str]
    """What follows the stem in the names of each plane's outputs, such as `_t002_z010`."""
    companions: tuple[Path, ...]


class Plan(NamedTuple):
    jobs: list[Job]
    table: Path | None
    """Where one table of all the images goes."""
    is_folder: bool
    """Whether the outputs' names are of our choosing."""

    def tables(self) -> list[Path]:
        """The files of the table and of its counts."""
        if self.table is None or self.table == STANDARD_OUTPUT:
            return []
        return [self.table, self.table.with_suffix(".counts.csv")]


def plan(
    inputs: Sequence[Path],
    out: str,
    formats: Sequence[Format],
    table: Path | None,
    records: Records,
) -> Plan:
    """One job for each image. No two write the same file, and none writes an input."""
    target, inputs = Path(out), expanded(inputs)
    is_single = len(inputs) == 1 and not inputs[0].is_dir()
    is_file = out == "-" or (
        not (target.is_dir() or out.endswith(("/", os.sep)))
        and bool(format_of(target) or (is_single and target.suffix))
    )
    if not is_file and target.exists() and not target.is_dir():
        raise UsageError(f"{out} is a file, not a folder")
    if table is not None and (is_file or format_of(table) != FORMATS["csv"]):
        raise UsageError("--table takes a .csv file, and goes with a folder as the output")
    found = images_in(inputs, target.parent if is_file else target, records)
    layouts = _layouts(found)
    found = {image: found[image] for image in layouts}
    uses = Counter(found.values())
    names = {
        image: (name if uses[name] == 1 else image).as_posix() for image, name in found.items()
    }
    if is_file:
        planned = _into_file(names, layouts, is_single, target, formats)
    else:
        chosen, jobs = list(dict.fromkeys(formats)) or [FORMATS["svg"]], []
        for image, stem in _distinct_stems(found).items():
            tags, companions = layouts[image]
            outputs = [
                Output(target / (stem + tag + format.suffix), format, plane)
                for plane, tag in enumerate(tags)
                for format in chosen
            ]
            jobs.append(Job(image, names[image], outputs, len(tags), companions))
        planned = Plan(jobs, table, is_folder=True)
    _check_clashes(planned)
    return planned


def _into_file(
    names: dict[Path, str],
    layouts: dict[Path, _Layout],
    is_single: bool,
    target: Path,
    formats: Sequence[Format],
) -> Plan:
    format = [*formats, FORMATS["svg"]][0] if target == STANDARD_OUTPUT else format_of(target)
    if format is None:
        suffixes = ", ".join(format.suffix for format in FORMATS.values())
        raise UsageError(f"{target} must end in one of {suffixes}, or in / if it is a folder")
    if any(other != format for other in formats):
        raise UsageError(f"{target} cannot hold the formats asked for: give a folder")
    first = next(iter(names))
    planes = len(layouts[first].tags)
    if format == FORMATS["csv"] and (not is_single or planes > 1):
        jobs = [Job(image, name, [], 0, layouts[image].companions) for image, name in names.items()]
        return Plan(jobs, target, False)
    if len(names) > 1 or planes > 1:
        many = f"{len(names)} images" if len(names) > 1 else f"the {planes} planes of {first}"
        raise UsageError(f"{many} cannot all go to {target}: give a folder, or a .csv")
    job = Job(first, names[first], [Output(target, format)], 1, layouts[first].companions)
    return Plan([job], None, False)


def _layouts(images: Iterable[Path]) -> dict[Path, _Layout]:
    """Of the files that make up one stack, only the first is kept."""
    layouts, covered = {}, set[str]()
    for image in images:
        if os.path.realpath(image) not in covered:
            layouts[image] = _layout(image)
            covered.update(map(os.path.realpath, layouts[image].companions))
    return layouts


def _layout(image: Path) -> _Layout:
    try:
        with opened(image) as planes:
            tags = ["".join(f"_{k}{v:03}" for k, v in each.items()) for each in planes.positions]
            return _Layout(tags, planes.companions)
    except OSError, ValueError, MemoryError:
        return _Layout([""], ())  # its job will fail and say why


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


def _check_clashes(planned: Plan) -> None:
    inputs = {_identity(file) for job in planned.jobs for file in job.files}
    makers = [(output.path, str(job.image)) for job in planned.jobs for output in job.outputs]
    written: dict[str, str] = {}
    for path, maker in makers + [(path, "the table") for path in planned.tables()]:
        if _identity(path) in inputs:
            raise UsageError(f"{path} is an input, and would be overwritten")
        if (other := written.setdefault(os.path.abspath(path), maker)) != maker:
            raise UsageError(f"{other} and {maker} would both be written to {path}")


def _identity(path: Path) -> object:
    """The same for every name of one file."""
    try:
        status = path.stat()
    except OSError:
        return os.path.abspath(path)
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def check_replaceable(path: Path, records: Records, job: Job | None = None) -> None:
    """Only our own result may be replaced, as we wrote it. With `job`, only one of its image."""
    if path == STANDARD_OUTPUT or not path.is_file() or not path.stat().st_size:
        return
    if not (origins := records.origins(path)):
        why = (
            "has been edited or replaced" if records.names(path) else "was not written by sureline"
        )
        raise UsageError(f"{path} {why}; move it, or --overwrite replaces it")
    if job is None or any(origin.source == os.path.realpath(job.image) for origin in origins):
        return
    # The same image may have been moved.
    if not job.image.is_file() or image_digest(job.files) not in {each.content for each in origins}:
        raise UsageError(
            f"{path} is the result of another image, {origins[-1].source}; "
            "give another folder, or --overwrite replaces it"
        )
