"""Tables as CSV."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._curves.columns import PER_POINT
from sureline._curves.export.backdrop import file_name
from sureline._io.atomic import PathLike, write_or_return

if TYPE_CHECKING:
    from sureline._curves.curves import Curves

TABLE_SIGNATURE = b"curve,closed,length,perimeter,"
POINTS_SIGNATURE = b"curve,x,y"


def to_csv(curves: Curves, path: PathLike | None = None, *, points: bool = False) -> str | None:
    """Write `table()`, or return the text if there is no `path`.

    A last column names the image's file, if there was one. With `points=True`, there is instead
    a row for each point: its curve, x, y, and whatever was estimated there.
    """
    columns = _point_columns(curves) if points else curves.table()
    name = "" if points else file_name(curves)
    header = ",".join(columns) + (",image\n" if name else "\n")
    ending = f",{_text_cell(name)}\n" if name else "\n"
    rows = _core.csv_rows(list(map(np.ascontiguousarray, columns.values())), ending.encode())
    return write_or_return(path, [header.encode(), *rows])


def _point_columns(curves: Curves) -> dict[str, Array]:
    curve = np.repeat(np.arange(len(curves), dtype=np.int64), np.diff(curves.offsets))
    estimates = {name: column for name, column in curves._columns().items() if name in PER_POINT}
    return {"curve": curve, "x": curves.points[:, 0], "y": curves.points[:, 1], **estimates}


def _text_cell(text: str) -> str:
    # Without the apostrophe, a spreadsheet would run such a name as a formula.
    guard = "'" if text.lstrip().startswith(("=", "+", "-", "@")) else ""
    return '"' + guard + text.replace('"', '""') + '"'
