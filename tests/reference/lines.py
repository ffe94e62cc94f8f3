"""Level lines and their tree, one cell at a time, in exact arithmetic."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

import numpy as np
import shapely
import shapely.ops

CLEARANCE = 1e-7


@dataclass(eq=False)
class Line:
    level: float
    sides: list
    """Each as its bright pixel and its dark one; a closed line repeats the first."""
    cells: list
    xy: np.ndarray
    shape: tuple

    @property
    def closed(self):
        return self.sides[0] == self.sides[-1]

    @property
    def length(self):
        return np.hypot(*np.diff(self.xy, axis=0).T).sum()

    @property
    def key(self):
        return sides_key(self.xy)

    @cached_property
    def interior(self):
        """The polygon that it encloses, and whether that is its bright side."""
        if self.closed:
            ring = shapely.LinearRing(self.xy)
            return shapely.Polygon(ring), ring.is_ccw
        frame = shapely.box(0, 0, self.shape[1] - 1, self.shape[0] - 1)
        parts = shapely.ops.split(frame, shapely.LineString(self.xy)).geoms
        bright, dark = sorted(parts, key=shapely.Point(self.sides[0][0]).distance)
        return (bright, True) if bright.area <= dark.area + 1e-12 * frame.area else (dark, False)

    def encloses(self, other):
        point = shapely.Point(other.xy[:2].mean(axis=0))
        is_larger = self.interior[0].area > other.interior[0].area
        return is_larger and self.interior[0].contains(point)


def sides_key(xy):
    """What tells a line from the others at its level, wherever it starts: its steps."""
    middles = [tuple(point) for point in (np.floor(xy) + np.ceil(xy)).astype(int).tolist()]
    return frozenset(pairwise(middles))


def default_levels(image, valid=None):
    values = np.unique(image if valid is None else image[valid]).astype(float)
    return (values[1:] + values[:-1]) / 2


def corners_of(cell):
    x, y = cell
    return [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)]


def present_cells(shape, valid=None):
    cells = [(x, y) for y in range(shape[0] - 1) for x in range(shape[1] - 1)]
    return [c for c in cells if valid is None or all(valid[y, x] for x, y in corners_of(c))]


def level_lines(image, levels=None, valid=None):
    levels = default_levels(image, valid) if levels is None else levels
    cells = present_cells(image.shape, valid)
    rows = image.tolist()
    return [line for level in levels for line in _lines_at(rows, image.shape, cells, float(level))]


def _lines_at(rows, shape, cells, level):
    onward = {}
    for cell in cells:
        corners = corners_of(cell)
        values = [rows[y][x] for x, y in corners]
        above = [value > level for value in values]
        entries = [i for i in range(4) if above[i] and not above[(i + 1) % 4]]
        exits = [i for i in range(4) if not above[i] and above[(i + 1) % 4]]
        if len(entries) == 2:
            a, b, d, c = map(Fraction, values)
            highs_join = (a * d - b * c) / (a + d - b - c) > level
            exits = [(i + 1 if highs_join else i - 1) % 4 for i in entries]
        for i, j in zip(entries, exits, strict=True):
            onward[corners[i], corners[(i + 1) % 4]] = (corners[(j + 1) % 4], corners[j]), cell

    def vertex(side):
        (bx, by), (dx, dy) = side
        t = (rows[by][bx] - level) / (rows[by][bx] - rows[dy][dx])
        t = min(max(t, CLEARANCE), 1 - CLEARANCE)
        return bx + t * (dx - bx), by + t * (dy - by)

    starts = set(onward) - {side for side, _ in onward.values()}
    while onward:
        sides, crossed = [starts.pop() if starts else next(iter(onward))], []
        while sides[-1] in onward:
            side, cell = onward.pop(sides[-1])
            sides.append(side)
            crossed.append(cell)
        yield Line(level, sides, crossed, np.array([vertex(side) for side in sides]), shape)


def parents(lines):
    """For each line, the smallest of these that encloses it, or None."""
    smallest_first = sorted(lines, key=lambda line: line.interior[0].area)
    return {
        line: next((outer for outer in smallest_first if outer.encloses(line)), None)
        for line in lines
    }
