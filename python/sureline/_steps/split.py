"""The step that parts objects that touch."""

from dataclasses import dataclass

import numpy as np

from sureline import _core
from sureline._curves.columns import blank
from sureline._curves.curves import Curves
from sureline._io.image import Image
from sureline._steps.step import Step

_MADE_ANEW = ("points", "offsets", "parent", "truncated")


@dataclass(frozen=True)
class Split(Step):
    """Cuts closed curves straight across their necks, to part objects that touch.

    The pieces share their curve's `source` and other columns, and the points on a cut have blanks.
    A gap that three or more objects enclose is shared out among their outlines. Other holes and
    inner objects go to the piece that holds them, and no cut crosses one. Open curves, and those
    that touch or cross themselves, are left as they are.
    """

    def apply(self, curves: Curves, image: Image) -> Curves:
        parent = np.ascontiguousarray(curves.parent)
        found = _core.split(curves, parent, np.ascontiguousarray(curves.truncated), image)
        if np.array_equal(found["origins"], np.arange(len(curves))):
            return curves
        columns = {name: found[name] for name in _MADE_ANEW}
        for name, column in curves._columns().items():
            if curves._is_per_point(name):
                columns[name] = np.append(column, blank(column, 1))[found["indices"]]
            elif name not in _MADE_ANEW:
                columns[name] = column[found["origins"]]
        return curves._replaced(columns)
