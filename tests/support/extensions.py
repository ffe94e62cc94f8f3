"""A detector, a step and a criterion as a user would write them, with public names only."""

from dataclasses import dataclass

import numpy as np
import sureline as sl


@dataclass(frozen=True)
class Bright(sl.Detector):
    """Long level lines at the middle grey, as bare `Curves` that were never tested."""

    eps: float = 1.0
    shortest: float = 40

    def detect(self, image):
        values = image.masked_array()
        lines = sl.level_lines(image, [values.min() / 2 + values.max() / 2 + 0.01])
        long = lines[lines.length > self.shortest]
        return sl.Curves(long.points, long.offsets).with_columns(finder="bright")


@dataclass(frozen=True)
class Greys(sl.Step):
    def apply(self, curves, image):
        x, y = curves.points.round().astype(int).T
        return curves.with_columns(grey=image.pixels[y, x, 0])


@dataclass(frozen=True)
class Retest(sl.Step):
    """It notes the bound that it ran with."""

    eps: float | None = None

    def with_eps(self, eps):
        return Retest(eps)

    def apply(self, curves, image):
        return curves.with_columns(bound=self.eps or 1.0)


@dataclass(frozen=True)
class Long(sl.Criterion):
    reads = frozenset({"shape"})

    def log10_tail(self, lines, image):
        return -np.where(lines.closed, lines.length, 0) / 10
