"""Carrying out a plan."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sureline import _core
from sureline._cli import table
from sureline._cli.plan import STANDARD_OUTPUT, Job, Output, Plan, check_replaceable
from sureline._cli.recipe import Recipe
from sureline._cli.record import Origin, Records, digest_of, image_digest
from sureline._detectors.guard import guarded
from sureline._io import atomic
from sureline._io.files import opened
from sureline._io.image import Address, Image, plane_of


class Done(NamedTuple):
    curves: int | None
    """None if there was nothing left to do."""
    part: Path | None
    """The image's rows of the batch's table."""


class Run:
    def __init__(
        self, plan: Plan, recipe: Recipe, records: Records, *, resume: bool, overwrite: bool
    ) -> None:
        self.plan, self.recipe, self.records = plan, recipe, records
        self.resume, self.overwrite = resume, overwrite
        self._recipe_digest = _text_digest([_core.VERSION, repr(recipe)])
        # Taken before the image is read, so that a change in between makes the result stale.
        self._image_digest = cache(image_digest)
        self._parts: Path | None = None

    def check(self) -> None:
        """Refuse to start if anything would be lost."""
        for job in self.plan.jobs:
            for output in job.outputs:
                self._check(output.path, job)
        for path in self.plan.tables():
            self._check(path, None)

    def start(self) -> None:
        if self.resume:
            self.remove_drafts()
        if (path := self.plan.table) == STANDARD_OUTPUT:
            self._parts = Path(tempfile.mkdtemp())
        elif path is not None:
            parts = path.with_name(f".sureline-{_text_digest([path.name])[:8]}.parts")
            if self.resume and self._has_current_table():
                shutil.rmtree(parts, ignore_errors=True)  # left by a run that was killed
            else:
                parts.mkdir(parents=True, exist_ok=True)
                self._parts = parts

    def remove_drafts(self) -> None:
        outputs = [output.path for job in self.plan.jobs for output in job.outputs]
        atomic.remove_drafts(outputs + self.plan.tables())

    def do(self, job: Job) -> Done:
        origin = self._origin(job)
        wanted: dict[int, list[Output]] = {}
        for output in job.outputs:
            if not (self.resume and origin in self.records.origins(output.path)):
                wanted.setdefault(output.plane, []).append(output)
        part = self._parts and self._parts / _text_digest(origin)
        needs_part = part is not None and not (self.resume and part.is_file())
        curves, lines = None, []
        if wanted or needs_part:
            with opened(job.image) as planes:
                count, curves = len(planes.positions), 0
                if job.outputs and count != job.planes:
                    raise ValueError(f"{job.image} has changed since the command began")
                for plane in range(count) if needs_part else wanted:
                    image = plane_of(planes, Address(job.image, plane))
                    outputs = wanted.get(plane, [])
                    found, files, line = self._made(image, outputs, needs_part)
                    for output, chunks in zip(outputs, files, strict=True):
                        self._write(output.path, chunks, origin, job)
                    curves += found
                    lines.append(line)
        if needs_part and part is not None:
            atomic.write(part, lines)
        if self.plan.is_folder:
            stems = {o.path.name.removesuffix(o.format.suffix) for o in job.outputs}
            self.records.remove_lost_planes(job.outputs[0].path.parent, origin, stems)
        return Done(curves, part)

    def finish(self, parts: list[table.Part]) -> None:
        """Write the batch's table. Its parts are kept for `--resume` while any image is missing."""
        if self._parts is None:
            return
        is_whole = all(part.error is None for part in parts)
        origin = self._table_origin() if is_whole else Origin("", "", "")
        paths = self.plan.tables() or [STANDARD_OUTPUT]
        for path, lines in zip(paths, (table.table, table.counts), strict=False):
            self._write(path, lines(parts), origin, None)
        if is_whole or not self.plan.tables():
            shutil.rmtree(self._parts)

    def _made(
        self, image: Image, outputs: list[Output], needs_line: bool
    ) -> tuple[int, list[list[bytes]], bytes]:
        """The number of curves, the outputs' bytes, and a line for the batch's table."""

        def work() -> tuple[int, list[list[bytes]], bytes]:
            result = self.recipe(image)
            files = [output.format.encode(result) for output in outputs]
            return result.counts()[0], files, table.plane_line(result) if needs_line else b""

        return guarded(work, image)

    def _check(self, path: Path, job: Job | None) -> None:
        if not self.overwrite:
            check_replaceable(path, self.records, job if self.plan.is_folder else None)

    def _write(self, path: Path, chunks: Iterable[bytes], origin: Origin, job: Job | None) -> None:
        if path == STANDARD_OUTPUT:
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()
            return
        self._check(path, job)  # again, since a batch may run for hours
        self.records.write(path, chunks, origin, is_plane=job is not None and job.planes > 1)

    def _origin(self, job: Job) -> Origin:
        content = self._image_digest(job.files)
        return Origin(os.path.realpath(job.image), content, self._recipe_digest)

    def _table_origin(self) -> Origin:
        texts = (text for job in self.plan.jobs for text in (job.name, self._origin(job).content))
        return Origin("", _text_digest(texts), self._recipe_digest)

    def _has_current_table(self) -> bool:
        try:
            origin = self._table_origin()
        except OSError:  # that image's job will say so
            return False
        return all(origin in self.records.origins(path) for path in self.plan.tables())


def _text_digest(texts: Iterable[str]) -> str:
    return digest_of(os.fsencode(text) + b"\0" for text in texts)
