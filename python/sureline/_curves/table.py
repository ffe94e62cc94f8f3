"""Measurements of curves, as columns."""

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._curves.base import CurveArrays
from sureline._curves.columns import ESTIMATES
from sureline._curves.intensity import intensity_columns
from sureline._curves.labels import original_labels
from sureline._io.image import ImageLike


def table(curves: CurveArrays, *, intensity: ImageLike | None = None) -> dict[str, Array]:
    """One row of measurements per curve, as columns: pass it to `pandas.DataFrame`.

    Lengths and areas are in the curves' coordinates, so `transform` gives physical units. Those
    of a closed curve are of all that it encloses, holes included; the `net_` ones leave them out.

    `intensity` is an image of the curves' shape. It adds the mean, deviation, least, greatest and
    sum of each channel, over the pixels of each region without its holes.
    """
    measured = _core.measurements(curves).T
    x, y, xx, xy, yy, min_x, min_y, max_x, max_y, narrowest, widest, convex_area = measured
    perimeter = np.where(curves.closed, curves.length, np.nan)
    # The variances along the axes of the ellipse with the same second moments.
    mean, spread = np.where(curves.closed, (xx + yy) / 2, np.nan), np.hypot((xx - yy) / 2, xy)
    is_hole = curves.hole_of >= 0
    shells = curves.hole_of[is_hole]
    holes_area = curves.area[is_hole]
    net_area = curves.area - np.bincount(shells, holes_area, len(curves))

    def without_holes(centroid: Array) -> Array:
        pull = np.bincount(shells, holes_area * (centroid[is_hole] - centroid[shells]), len(curves))
        return centroid - np.divide(pull, net_area, out=np.zeros(len(curves)), where=net_area > 0)

    with np.errstate(invalid="ignore", divide="ignore"):
        circularity = 4 * np.pi * curves.area / perimeter**2
        solidity = curves.area / convex_area
    columns = {
        "curve": np.arange(len(curves), dtype=np.int64),
        "closed": curves.closed,
        "length": curves.length,
        "perimeter": perimeter,
        "area": curves.area,
        "net_area": net_area,
        "equivalent_diameter": np.sqrt(4 * curves.area / np.pi),
        "circularity": circularity,
        "centroid_x": x,
        "centroid_y": y,
        "major_axis": 4 * np.sqrt(np.maximum(mean + spread, 0)),
        "minor_axis": 4 * np.sqrt(np.maximum(mean - spread, 0)),
        "orientation": np.arctan2(2 * xy, xx - yy) / 2,
        "min_x": min_x,
        "min_y": min_y,
        "max_x": max_x,
        "max_y": max_y,
        "polarity": curves.polarity,
        "depth": curves.depth,
        "parent": curves.parent,
        "hole_of": curves.hole_of,
        "holes": np.bincount(shells, minlength=len(curves)).astype(np.int64),
        "truncated": curves.truncated,
        "level": curves.level,
        "log10_nfa": curves.log10_nfa,
        "salience": curves.salience,
        "source": curves.source,
        **{name: _mean_per_curve(curves, name) for name in ESTIMATES},
        "net_centroid_x": without_holes(x),
        "net_centroid_y": without_holes(y),
        "min_caliper_diameter": narrowest,
        "max_caliper_diameter": widest,
        "solidity": solidity,
        "original_label": original_labels(curves),
        **({} if intensity is None else intensity_columns(curves, intensity)),
        **custom_per_curve(curves),
    }
    return {name: np.array(column) for name, column in columns.items()}


def custom_per_curve(curves: CurveArrays) -> dict[str, Array]:
    """The user's own columns. Those per point are averaged, or left out if they are text."""
    return {
        name: _mean_per_curve(curves, name) if curves._is_per_point(name) else column
        for name, column in curves.columns.items()
        if not (curves._is_per_point(name) and column.dtype.kind == "U")
    }


def _mean_per_curve(curves: CurveArrays, name: str) -> Array:
    """Over the points that have a value, counting the first of a closed curve once."""
    if name not in curves._columns() or not len(curves):
        return np.full(len(curves), np.nan)
    values, starts = getattr(curves, name).astype(np.float64, copy=False), curves.offsets[:-1]
    counted = ~np.isnan(values)
    counted[curves.offsets[1:][curves.closed] - 1] = False
    sums: Array = np.add.reduceat(np.where(counted, values, 0), starts)
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / np.add.reduceat(counted, starts, dtype=np.int64))
