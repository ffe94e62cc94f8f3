"""The step that keeps what stands out."""

import math
from dataclasses import dataclass

import numpy as np

from sureline import _core
from sureline._checks import positive_number
from sureline._curves.curves import Curves
from sureline._io.image import Image
from sureline._steps.step import Step


@dataclass(frozen=True)
class Salient(Step):
    """Keeps the stretches of curve that stand out, and drops those of texture and shading.

    A stretch stands out if it is sharp and parts two unlike colours or textures, or if it is very
    clear against the quiet beside it. A piece is no surer than it is salient: its `log10_nfa` is
    raised to what its salience earns. Those below `eps` are returned, surest first, and pieces of
    one curve share its `source`.
    """

    eps: float = 1.0

    def __post_init__(self) -> None:
        vars(self).update(eps=positive_number("eps", self.eps))

    def apply(self, curves: Curves, image: Image) -> Curves:
        own = np.ascontiguousarray(curves.log10_nfa)
        cuts, log10_nfa = _core.salient(curves, own, math.log10(self.eps), image)
        return curves._pieces(*cuts)._with(log10_nfa=log10_nfa)
