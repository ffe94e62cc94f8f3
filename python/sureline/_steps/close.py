"""The step that closes level lines along the border."""

from dataclasses import dataclass

import numpy as np

from sureline import _core
from sureline._arrays import Array, Bools, Floats, Ints, concatenated_ranges
from sureline._curves.columns import blank
from sureline._curves.curves import Curves
from sureline._io.image import Image
from sureline._steps.step import Step

_SLIDE = 1.0
"""How far `Refine` may slide a line's end along the border, in pixels."""


@dataclass(frozen=True)
class Close(Step):
    """Closes open level lines along the border and along no-data, and flags them as `truncated`.

    Of a line's two sides, the one with the shorter outline is taken. A line stays open if that
    outline is over 16 times as long as itself, or if it is not a level line. The points
    that are added have blanks in the per-point columns.
    """

    def apply(self, curves: Curves, image: Image) -> Curves:
        found = _core.close_along_boundary(curves, np.ascontiguousarray(curves.level), image)
        was_closed = found["closed"] != curves.closed
        if not was_closed.any():
            return curves
        columns: dict[str, Array | None] = {
            **{name: found[name] for name in ("points", "offsets", "closed")},
            "truncated": curves.truncated | was_closed,
            "parent": None,
        }
        if per_point := curves._point_columns():
            origins = _origins(curves, found["points"], found["offsets"], was_closed)
            # Refine has moved the old points off the level, and they stay where it put them.
            is_old = (origins >= 0)[:, None]
            columns["points"] = np.where(is_old, curves.points[origins], found["points"])
            for name, column in per_point.items():
                columns[name] = np.append(column, blank(column, 1))[origins]
        return curves._replaced(columns)


def _origins(curves: Curves, points: Floats, offsets: Ints, was_closed: Bools) -> Ints:
    """For each of the new points, its index among the old ones, or -1 if it was added."""
    before = np.repeat(np.arange(len(curves)), np.diff(curves.offsets))
    after = np.repeat(np.arange(len(curves)), np.diff(offsets))
    origins = np.full(len(points), -1, np.int64)
    origins[~was_closed[after]] = np.flatnonzero(~was_closed[before])
    # A line that was closed was traced anew, so its old points are found by their coordinates.
    old, new = np.flatnonzero(was_closed[before]), np.flatnonzero(was_closed[after])
    keys = [np.c_[before[old], curves.points[old]], np.c_[after[new], points[new]]]
    place = np.unique(np.concatenate(keys), axis=0, return_inverse=True)[1].ravel()
    old_at = np.full(len(place), -1, np.int64)
    old_at[place[: len(old)]] = old
    origins[new] = old_at[place[len(old) :]]
    # Points that have moved are found by their order, if the line has kept them all.
    counts, firsts = np.diff(curves.offsets), curves.offsets[:-1]
    ends = np.minimum(offsets[:-1] + counts, offsets[1:]) - 1
    gaps = np.hypot(*(points[ends] - curves.points[curves.offsets[1:] - 1]).T)
    whole = np.flatnonzero(was_closed & (counts < np.diff(offsets)) & (gaps < _SLIDE))
    kept = concatenated_ranges(offsets[whole], counts[whole])
    origins[kept] = concatenated_ranges(firsts[whole], counts[whole])
    origins[offsets[whole + 1] - 1] = firsts[whole]
    return origins
