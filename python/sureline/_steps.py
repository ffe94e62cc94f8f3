"""Steps that thin out the curves of any detector."""

from dataclasses import dataclass

import numpy as np

from sureline import _core
from sureline._checks import positive_number
from sureline._curves import Curves
from sureline._detector import Step
from sureline._image import Image


@dataclass(frozen=True)
class Simplify(Step):
    """Drops points while every one stays within `tolerance` pixels of the curve that is left.

    Curves that were closer than that to each other, or to themselves, may come to cross.
    """

    tolerance: float = 0.25

    def __post_init__(self) -> None:
        vars(self).update(tolerance=positive_number("tolerance", self.tolerance))

    def _apply(self, curves: Curves, image: Image) -> Curves:
        return curves._pieces(*_core.simplify(curves, self.tolerance))


@dataclass(frozen=True)
class Distinct(Step):
    """Keeps each stretch of contour once, from the surest curve that runs along it.

    Two curves run along each other where they are within about `tolerance` pixels and have their
    bright sides on the same hand. Pieces of a cut curve share its `source`.
    """

    tolerance: float = 2.0

    def __post_init__(self) -> None:
        vars(self).update(tolerance=positive_number("tolerance", self.tolerance))
        if self.tolerance < 1:
            raise ValueError(f"tolerance must be 1 pixel or more, not {self.tolerance}")

    def _apply(self, curves: Curves, image: Image) -> Curves:
        log10_nfa = np.ascontiguousarray(curves.log10_nfa)
        return curves._pieces(*_core.distinct(curves, log10_nfa, image.shape, self.tolerance))


@dataclass(frozen=True)
class Objects(Step):
    """Keeps one closed curve for each object and each hole.

    It drops open curves, those that follow a ramp of lighting, and faint or barely meaningful
    ones that do not stand out from the texture around them. Of curves along one edge, it keeps
    those that fit it best.
    """

    def _apply(self, curves: Curves, image: Image) -> Curves:
        # Curves of different detections may cross, so nesting is read again from those left.
        is_object = _core.objects(curves, np.ascontiguousarray(curves.log10_nfa), image)
        return curves[is_object]._with(parent=None)
