"""The step that keeps one curve for each object."""

from dataclasses import dataclass

import numpy as np

from sureline import _core
from sureline._curves.curves import Curves
from sureline._io.image import Image
from sureline._steps.step import Step


@dataclass(frozen=True)
class Objects(Step):
    """Keeps one closed curve for each object and each hole.

    It drops open curves, those that follow a ramp of lighting, and faint or barely meaningful
    ones that do not stand out from the texture around them. Of curves along one edge, it keeps
    those that fit it best.
    """

    def apply(self, curves: Curves, image: Image) -> Curves:
        # Curves of different detections may cross, so nesting is read again from those left.
        is_object = _core.objects(curves, np.ascontiguousarray(curves.log10_nfa), image)
        return curves[is_object]._with(parent=None)
