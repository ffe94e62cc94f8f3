"""The evidence of each criterion, as -log10 of a tail probability."""

import math

import numpy as np
from sureline._tables import level_lines as tables

from reference.lines import corners_of, present_cells


class Gradient:
    """The squared gradient of an image halved `halvings` times, up to a factor."""

    def __init__(self, image, valid=None, halvings=0, over_cells=False):
        image = image.astype(float)
        valid = np.ones(image.shape, bool) if valid is None else valid
        if halvings and valid.any():  # in whole steps, to which a block of three pixels is rounded
            image -= image[valid].min()
            image /= np.gcd.reduce(image[valid].astype(int)) or 1
        for _ in range(halvings):
            height, width = image.shape[0] // 2, image.shape[1] // 2
            sums, counts = (
                each[: 2 * height, : 2 * width].reshape(height, 2, width, 2).sum((1, 3))
                for each in (image * valid, valid)
            )
            image, valid = np.rint(4 * sums / np.maximum(counts, 1)), counts > 2
        self.halvings, self.of = halvings, {}
        for cell in present_cells(image.shape, valid):
            a, b, d, c = (image[y, x] for x, y in corners_of(cell))
            twist = (a + d - b - c) ** 2 if halvings or over_cells else 0
            self.of[cell] = 3 * ((a - d) ** 2 + (b - c) ** 2) + twist
        self.counted = [cell for cell in self.of if self.of[cell] or not any(self._around(cell))]

    def _around(self, cell):
        steps = (-1, 0, 1)
        return [self.of.get((cell[0] + dx, cell[1] + dy)) for dx in steps for dy in steps]

    def centre(self, cell):
        return [(c + 1) * 2**self.halvings - 0.5 for c in cell]

    def cells_of(self, line):
        if not self.halvings:
            return line.cells
        # A vertex midway between two pixels goes with the bright one.
        bright = np.array([side[0] for side in line.sides])
        points = line.xy + 1e-9 * (bright - line.xy)
        cells = np.floor((points + 0.5) / 2**self.halvings - 0.5).astype(int)
        return [cell for cell in map(tuple, cells.tolist()) if cell in self.of]

    def contrast(self, line, published=False, region=None):
        """`region` lists the counted cells of a regional histogram."""
        cells = self.cells_of(line)
        if not cells:
            return 0.0
        mu = min(self.of[cell] for cell in cells)
        values = [self.of[cell] for cell in (self.counted if region is None else region)]
        if published:
            samples = line.length / 2 / 2**self.halvings
            reaching, total = sum(v > mu for v in values), sum(v > 0 for v in values)
        else:
            samples = max(0, (len({p for cell in cells for p in corners_of(cell)}) - 9) / 4)
            reaching, total = sum(v >= mu for v in values), len(values)
        extra = region is not None
        if not samples or reaching == total:
            return 0.0
        if not reaching + extra:
            return math.inf
        return samples * math.log10((total + extra) / (reaching + extra))


def regularities(xy, closed, length):
    arc = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(xy, axis=0).T))])
    if arc[-1] < 2 * length:
        return []

    def reach(point, s):
        s = s % arc[-1] if closed else s
        return math.dist(point, [np.interp(s, arc, xy[:, axis]) for axis in (0, 1)])

    return [
        max(reach(point, s - length), reach(point, s + length)) / length
        for point, s in zip(xy, arc, strict=True)
        if closed or length <= s <= arc[-1] - length
    ]


def regularity(line, length):
    values = regularities(line.xy, line.closed, length)
    if not values:
        return 0.0
    minus_log10_tails = tables.regularity_minus_log10_tails(length)
    step = min(int(min(values) * len(minus_log10_tails) + 1e-9), len(minus_log10_tails) - 1)
    return line.length / (2 * length) * minus_log10_tails[step]


def both(*evidences):
    """The tail of a product of independent uniform variables."""
    minus_log = sum(evidences) * math.log(10)
    series = sum(minus_log**j / math.factorial(j) for j in range(len(evidences)))
    return sum(evidences) - math.log10(series)
