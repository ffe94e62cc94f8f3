"""The step that keeps what stands out."""

from dataclasses import dataclass

from sureline import _core
from sureline._checks import finite_number
from sureline._curves.curves import Curves
from sureline._io.image import Image
from sureline._steps.step import Step


@dataclass(frozen=True)
class Salient(Step):
    """Keeps the stretches of curve that stand out, and drops those of texture and shading.

    A stretch stands out if it is sharp and parts two unlike colours or textures, or if it is very
    clear against the quiet beside it. Each piece gets a `salience`, and the most salient comes
    first. It keeps its curve's `source` and `log10_nfa`, since salience is no test against noise.
    """

    threshold: float = 0.0
    """The `salience` that a piece must exceed."""

    def __post_init__(self) -> None:
        vars(self).update(threshold=finite_number("threshold", self.threshold))

    def apply(self, curves: Curves, image: Image) -> Curves:
        cuts, salience = _core.salient(curves, self.threshold, image)
        return curves._pieces(*cuts)._with(salience=salience)
