"""The step that drops needless points."""

from dataclasses import dataclass

from sureline import _core
from sureline._checks import positive_number
from sureline._curves.curves import Curves
from sureline._io.image import Image
from sureline._steps.step import Step


@dataclass(frozen=True)
class Simplify(Step):
    """Drops points while every one stays within `tolerance` pixels of the curve that is left.

    Curves that were closer than that to each other, or to themselves, may come to cross.
    """

    tolerance: float = 0.25

    def __post_init__(self) -> None:
        vars(self).update(tolerance=positive_number("tolerance", self.tolerance))

    def apply(self, curves: Curves, image: Image) -> Curves:
        return curves._pieces(*_core.simplify(curves, self.tolerance))
