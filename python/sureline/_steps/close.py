"""The step that closes level lines along the border."""

from dataclasses import dataclass

import numpy as np

from sureline import _core
from sureline._curves.columns import PER_POINT
from sureline._curves.curves import Curves
from sureline._io.image import Image
from sureline._steps.step import Step


@dataclass(frozen=True)
class Close(Step):
    """Closes open level lines along the border and along no-data, and flags them as `truncated`.

    Of a line's two sides, the one with the shorter outline is taken. A line stays open if that
    outline is over 16 times as long as itself, or if it is not a level line.
    """

    def _apply(self, curves: Curves, image: Image) -> Curves:
        found = _core.close_along_boundary(curves, np.ascontiguousarray(curves.level), image)
        was_closed = found["closed"] != curves.closed
        if not was_closed.any():
            return curves
        return curves._with(
            **{name: found[name] for name in ("points", "offsets", "closed")},
            **dict.fromkeys([*PER_POINT, "parent"]),
            truncated=curves.truncated | was_closed,
        )
