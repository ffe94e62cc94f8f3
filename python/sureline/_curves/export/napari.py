"""napari's shapes."""

from itertools import pairwise
from typing import Any

import numpy as np

from sureline._curves.base import CurveArrays
from sureline._curves.export.backdrop import COLOUR
from sureline._curves.table import custom_per_curve


def to_napari(curves: CurveArrays) -> dict[str, Any]:
    """The arguments of a Shapes layer: `viewer.add_shapes(**curves.to_napari())`.

    Points are (row, column). A region is a polygon with its holes, and an open curve is a path.
    """
    curves = curves._in_pixels()
    points = curves.points[:, ::-1].copy()
    lines = [points[start:stop] for start, stop in pairwise(curves.offsets.tolist())]
    # napari drops an edge that is walked both ways, so each hole is reached from the first point.
    rings: dict[int, list[Any]] = {}
    for hole in np.flatnonzero(curves.hole_of >= 0).tolist():
        shell = int(curves.hole_of[hole])
        rings.setdefault(shell, [lines[shell]]).extend([lines[hole], lines[shell][:1]])
    for shell, parts in rings.items():
        lines[shell] = np.concatenate(parts)
    for lone_point in np.flatnonzero(np.diff(curves.offsets) == 1):
        lines[lone_point] = lines[lone_point].repeat(2, axis=0)

    shapes = np.flatnonzero(curves.hole_of < 0)
    features = {"log10_nfa": curves.log10_nfa, "salience": curves.salience}
    features |= custom_per_curve(curves)
    return {
        "data": [lines[shape] for shape in shapes.tolist()],
        "shape_type": np.where(curves.polarity[shapes], "polygon", "path").tolist(),
        "features": {"curve": shapes, **{name: each[shapes] for name, each in features.items()}},
        "edge_color": COLOUR,
        "edge_width": 0.5,
        "face_color": "transparent",
    }
