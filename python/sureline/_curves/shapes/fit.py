"""One shape for each curve."""

from typing import Literal, overload

import numpy as np

from sureline import _core
from sureline._arrays import Floats
from sureline._checks import one_of
from sureline._curves.base import CurveArrays
from sureline._curves.shapes.base import ShapeSet
from sureline._curves.shapes.round import CircleSet, EllipseSet
from sureline._curves.shapes.straight import SegmentSet

KINDS: dict[str, type[ShapeSet]] = {"line": SegmentSet, "circle": CircleSet, "ellipse": EllipseSet}


@overload
def fit(curves: CurveArrays, kind: Literal["line"]) -> SegmentSet: ...
@overload
def fit(curves: CurveArrays, kind: Literal["circle"]) -> CircleSet: ...
@overload
def fit(curves: CurveArrays, kind: Literal["ellipse"]) -> EllipseSet: ...
@overload
def fit(curves: CurveArrays, kind: str) -> ShapeSet: ...
def fit(curves: CurveArrays, kind: str) -> ShapeSet:
    """Fit a `"line"`, `"circle"` or `"ellipse"` to each curve, ignoring burrs and covers.

    The fit minimises distances, in the curves' own coordinates. Row `i` of the result belongs to
    curve `i`, and is NaN if its points are too few or do not settle the shape. After `Refine`, the
    errors come from the pixels' noise; otherwise from the residuals alone.
    """
    one_of("kind", kind, tuple(KINDS))
    errors = [_position_errors(curves), curves._sample_error, curves._shared_error]
    found = _core.fit_shapes(
        curves, kind, list(map(np.ascontiguousarray, errors)), curves._pixel_size()
    )
    known = {"log10_nfa": curves.log10_nfa, "polarity": curves.polarity.astype(np.float64)}
    return KINDS[kind]._found(found | known, curves)


def _position_errors(curves: CurveArrays) -> Floats:
    """Infinite where a cut object's outline runs along the border, which is no edge of it."""
    if curves.shape is None or not curves.truncated.any():
        return curves.position_error
    points, last = curves._in_pixels().points, np.array(curves.shape[::-1]) - 1
    is_cut = ((points <= 0) | (points >= last)).any(axis=1)
    is_cut &= np.repeat(curves.truncated, np.diff(curves.offsets))
    return np.where(is_cut, np.inf, curves.position_error)
