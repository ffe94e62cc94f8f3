"""The step that makes curves accurate enough to measure with."""

from dataclasses import dataclass

import numpy as np

from sureline import _core
from sureline._checks import positive_number
from sureline._curves.columns import PER_POINT
from sureline._curves.curves import Curves
from sureline._io.image import Image
from sureline._steps.step import Step


@dataclass(frozen=True)
class Refine(Step):
    """Moves each point onto the edge, by fitting a blurred step to the pixels along the curve.

    The fit is pooled along the curve as far as its shape allows, and the shrinking that blur causes
    on a bend is undone. Each point gets a `contrast`, a `blur` and a `position_error`. A point
    where no step fits is left as it is, and so is a stretch along the border or along no-data.
    In a binary image, staircases are straightened and no pixel changes side.
    """

    search: float | None = None
    """How far from the curve an edge is looked for, in pixels, so that a drawn shape can be gauged.
    By default the curve must be on the edge's slope, or within about 2 pixels of it."""

    def __post_init__(self) -> None:
        if self.search is not None:
            if (search := positive_number("search", self.search)) > _core.MAX_SEARCH:
                raise ValueError(
                    f"search must be at most {_core.MAX_SEARCH:g} pixels, not {search}"
                )
            vars(self).update(search=search)

    def __repr__(self) -> str:
        return "Refine()" if self.search is None else f"Refine(search={self.search!r})"

    def apply(self, curves: Curves, image: Image) -> Curves:
        columns = _core.refine(curves, image, self.search)
        for name in PER_POINT.keys() & curves._columns().keys():
            np.copyto(columns[name], getattr(curves, name), where=np.isnan(columns[name]))
        return curves._with(**columns)
