"""One table for a whole batch, and a count for each image.

Each image's part waits in a hidden folder until all are done, so a batch can be resumed, and its
rows are never all in memory.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sureline._cli.recipe import Result
from sureline._curves.export import csv
from sureline._curves.export.backdrop import legible


class Part(NamedTuple):
    """An image's rows are in `path`, a line for each plane; or else `error` says why not."""

    name: str
    path: Path | None
    error: str | None = None


def plane_line(result: Result) -> bytes:
    curves, columns = result.curves, result.table()
    _, *rows = csv.encoded(columns, {})
    plane = {
        "position": result.image.position,
        "unit": "px" if curves.affine is None else curves._unit,
        **dict(zip(("count", "objects"), result.counts(), strict=True)),
        "titles": list(columns),
    }
    # The rows hold only numbers, so they stay as text. JSON has no tab of its own.
    return json.dumps(plane).encode() + b"\t" + b"".join(rows).replace(b"\n", b"\t") + b"\n"


def _planes(part: Part) -> Iterator[tuple[dict[str, Any], bytes]]:
    if part.path is not None:
        with part.path.open("rb") as file:
            for line in file:
                plane, _, rows = line.partition(b"\t")
                yield json.loads(plane), rows


def _union(parts: Sequence[Part], field: str) -> list[str]:
    names = (name for part in parts for plane, _ in _planes(part) for name in plane[field])
    return list(dict.fromkeys(names))


def _line(values: Sequence[str | int | None]) -> bytes:
    return b",".join(map(csv.cell, values))


def table(parts: Sequence[Part]) -> Iterator[bytes]:
    """Images may differ in their channels and axes. A column that one lacks is left empty."""
    axes, titles = _union(parts, "position"), _union(parts, "titles")
    yield csv.header(["image", *axes, "unit", *titles])
    for part in parts:
        for plane, text in _planes(part):
            start = _line([legible(part.name), *map(plane["position"].get, axes), plane["unit"]])
            rows = text.split()
            if plane["titles"] != titles:
                named = (dict(zip(plane["titles"], row.split(b","), strict=True)) for row in rows)
                rows = [b",".join(cells.get(title, b"") for title in titles) for cells in named]
            yield b"".join(b"%s,%s\n" % (start, row) for row in rows)


def counts(parts: Sequence[Part]) -> Iterator[bytes]:
    """A row for each image or plane, even one with no curve, or one that failed."""
    axes = _union(parts, "position")
    yield csv.header(["image", *axes, "count", "objects", "error"])
    for part in parts:
        name = legible(part.name)
        if part.error is not None:
            yield _line([name, *[None] * (len(axes) + 2), legible(part.error)]) + b"\n"
        for plane, _ in _planes(part):
            position = map(plane["position"].get, axes)
            yield _line([name, *position, plane["count"], plane["objects"], None]) + b"\n"
