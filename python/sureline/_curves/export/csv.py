"""Tables as CSV."""

from collections.abc import Iterable, Mapping

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._curves.base import CurveArrays
from sureline._curves.export.backdrop import file_name
from sureline._curves.table import table
from sureline._io.atomic import PathLike, write_or_return
from sureline._io.image import ImageLike

OWN_COLUMNS = ("x", "y", "image")
"""The columns that these files have, and `table()` has not."""


def to_csv(
    curves: CurveArrays,
    path: PathLike | None = None,
    *,
    points: bool = False,
    intensity: ImageLike | None = None,
) -> str | None:
    """Write `table(intensity=...)`, or return the text if there is no `path`.

    The last columns give the unit and the image's file, where there is one. With `points=True`,
    there is instead a row for each point: its curve, x, y, and the columns that are per point.
    """
    if points and intensity is not None:
        raise ValueError("intensity is measured over regions, so it cannot go with points=True")
    columns = point_columns(curves) if points else table(curves, intensity=intensity)
    constants = {"unit": curves._unit, "image": None if points else file_name(curves)}
    return write_or_return(path, encoded(columns, constants))


def encoded(columns: Mapping[str, Array], constants: Mapping[str, str | int | None]) -> list[bytes]:
    """`constants` are further columns of one value. Those with none are left out."""
    given = {k: v for k, v in constants.items() if v not in (None, "") and k not in columns}
    ending = b"".join(b"," + cell(value) for value in given.values()) + b"\n"
    return [
        header([*columns, *given]),
        *_core.csv_rows(list(map(_cells, columns.values())), ending),
    ]


def header(titles: Iterable[str]) -> bytes:
    return b",".join(t.encode() if t.isidentifier() else _text_cell(t) for t in titles) + b"\n"


def cell(value: str | int | None) -> bytes:
    if value is None:
        return b""
    return _text_cell(value) if isinstance(value, str) else b"%d" % value


def point_columns(curves: CurveArrays) -> dict[str, Array]:
    curve = np.repeat(np.arange(len(curves), dtype=np.int64), np.diff(curves.offsets))
    x, y = curves.points.T
    public = {k: v for k, v in curves._point_columns().items() if not k.startswith("_")}
    return {"curve": curve, "x": x, "y": y, **public}


def _cells(column: Array) -> Array | list[bytes]:
    """As the core takes a column: numbers to format, or cells to write as they are."""
    if column.dtype.kind == "U":
        return list(map(_text_cell, column.tolist()))
    return np.ascontiguousarray(column)


def _text_cell(text: str) -> bytes:
    # Without the apostrophe, a spreadsheet would run such text as a formula.
    guard = "'" if text.lstrip().startswith(("=", "+", "-", "@")) else ""
    return ('"' + guard + text.replace('"', '""') + '"').encode(errors="backslashreplace")
