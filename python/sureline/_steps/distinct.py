"""The step that removes duplicates."""

from dataclasses import dataclass

import numpy as np

from sureline import _core
from sureline._checks import positive_number
from sureline._curves.curves import Curves
from sureline._io.image import Image
from sureline._steps.step import Step


@dataclass(frozen=True)
class Distinct(Step):
    """Keeps each stretch of contour once, from the surest curve that runs along it.

    Two curves run along each other where they are within about `tolerance` pixels and have their
    bright sides on the same hand. Pieces of a cut curve share its `source`. Curves that were never
    tested count as the least sure.
    """

    tolerance: float = 2.0

    def __post_init__(self) -> None:
        vars(self).update(tolerance=positive_number("tolerance", self.tolerance))
        if self.tolerance < 1:
            raise ValueError(f"tolerance must be 1 pixel or more, not {self.tolerance}")

    def apply(self, curves: Curves, image: Image) -> Curves:
        log10_nfa = np.ascontiguousarray(curves.log10_nfa)
        return curves._pieces(*_core.distinct(curves, log10_nfa, image.shape, self.tolerance))
