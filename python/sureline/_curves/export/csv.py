"""Tables as CSV."""

from __future__ import annotations

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._curves.base import CurveArrays
from sureline._curves.export.backdrop import file_name
from sureline._curves.table import table
from sureline._io.atomic import PathLike, write_or_return

TABLE_SIGNATURE = b"curve,closed,length,perimeter,"
POINTS_SIGNATURE = b"curve,x,y"
OWN_COLUMNS = ("x", "y", "image")
"""The columns that these files have, and `table()` has not."""


def to_csv(
    curves: CurveArrays, path: PathLike | None = None, *, points: bool = False
) -> str | None:
    """Write `table()`, or return the text if there is no `path`.

    A last column names the image's file, if there was one. With `points=True`, there is instead
    a row for each point: its curve, x, y, and the columns that are per point.
    """
    columns = _point_columns(curves) if points else table(curves)
    name = "" if points else file_name(curves)
    titles = [title.encode() if title.isidentifier() else _text_cell(title) for title in columns]
    header = b",".join(titles) + (b",image\n" if name else b"\n")
    ending = b",%s\n" % _text_cell(name) if name else b"\n"
    rows = _core.csv_rows(list(map(_cells, columns.values())), ending)
    return write_or_return(path, [header, *rows])


def _point_columns(curves: CurveArrays) -> dict[str, Array]:
    curve = np.repeat(np.arange(len(curves), dtype=np.int64), np.diff(curves.offsets))
    x, y = curves.points.T
    return {"curve": curve, "x": x, "y": y, **curves._point_columns()}


def _cells(column: Array) -> Array | list[bytes]:
    """As the core takes a column: numbers to format, or cells to write as they are."""
    if column.dtype.kind == "U":
        return list(map(_text_cell, column.tolist()))
    return np.ascontiguousarray(column)


def _text_cell(text: str) -> bytes:
    # Without the apostrophe, a spreadsheet would run such text as a formula.
    guard = "'" if text.lstrip().startswith(("=", "+", "-", "@")) else ""
    return ('"' + guard + text.replace('"', '""') + '"').encode(errors="backslashreplace")
