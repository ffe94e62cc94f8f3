"""Distances, angles and intersections of shapes, with their standard errors.

The two sets are paired row by row, and a set of one shape goes with every row of the other. Their
errors are taken to be independent.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import Floats
from sureline._curves.base import CurveArrays
from sureline._curves.shapes.base import ShapeSet
from sureline._curves.shapes.errors import Estimate, propagated
from sureline._curves.shapes.round import CircleSet, RimSet
from sureline._curves.shapes.straight import CornerSet, SegmentSet

_PARALLEL = 0.05
"""The sine of the angle within which segments count as parallel: about 3°."""
_SURELY = 3.0
"""Lines meet only if their angle is this many of its standard errors."""


class Measurement(NamedTuple):
    """What a gauge reads: a number for a pair of single shapes, else one for each row."""

    value: Floats
    error: Floats
    """The standard error."""
    unit: str | None


def distance(a: ShapeSet | ArrayLike, b: ShapeSet | ArrayLike) -> Measurement:
    """The distance between points, from a point to a segment's line, or between two segments.

    A corner is a point, as is the centre of a circle or an ellipse, and an exact `(x, y)`. Two
    segments give the mean distance from the middle of each to the line of the other: the width
    between parallel edges.
    """
    unit = _shared_frame(a, b)._unit
    is_line = [isinstance(each, SegmentSet) for each in (a, b)]

    def gauge(first: Floats, second: Floats) -> Floats:
        if not any(is_line):
            return np.asarray(np.linalg.norm(first[..., :2] - second[..., :2], axis=-1))[..., None]
        pairs = zip((first, second), (second, first), is_line, is_line[::-1], strict=True)
        gaps = [
            np.abs(_cross(_direction(line), (_middle(to) if both else to[..., :2]) - line[..., :2]))
            for line, to, counts, both in pairs
            if counts
        ]
        return np.asarray(np.mean(gaps, axis=0))[..., None]

    return _read(propagated(gauge, _estimate(a), _estimate(b)), unit)


def angle(a: SegmentSet, b: SegmentSet) -> Measurement:
    """The angle between two segments as seen from where their lines meet, in radians from 0 to π.

    So the sides of a hexagon give 2π/3. Segments within 3° of parallel give their small angle.
    """
    if not (isinstance(a, SegmentSet) and isinstance(b, SegmentSet)):
        raise TypeError(f"angle takes segments, not {type(a).__name__} and {type(b).__name__}")
    _shared_frame(a, b)
    with np.errstate(invalid="ignore"):
        u, v = _direction(a._parameters), _direction(b._parameters)
    apart = _middle(b._parameters) - _middle(a._parameters)
    facing = np.where(
        np.abs(_cross(u, v)) < _PARALLEL, np.vecdot(u, v), _cross(apart, u) * _cross(apart, v)
    )

    def gauge(first: Floats, second: Floats) -> Floats:
        u, v = _direction(first), _direction(second)
        cosine = np.where(facing < 0, -1, 1) * np.vecdot(u, v)
        return np.asarray(np.arctan2(np.abs(_cross(u, v)), cosine))[..., None]

    return _read(propagated(gauge, a._estimate, b._estimate), "rad")


def intersect(a: ShapeSet, b: ShapeSet) -> CornerSet:
    """Where two lines meet, a line and a circle or an ellipse, or two circles.

    Segments are extended to whole lines. Two lines give one row, which is NaN if they may be
    parallel. The others give two rows in turn, which are NaN if they do not cross.
    """
    if isinstance(a, RimSet) and isinstance(b, SegmentSet):
        return intersect(b, a)
    if isinstance(a, SegmentSet) and isinstance(b, SegmentSet):
        frame, turn = _shared_frame(a, b), angle(a, b)
        xy, covariance = propagated(_of_lines, a._estimate, b._estimate)
        do_meet = np.sin(turn.value) > np.fmax(_SURELY * turn.error, 1e-12)
        xy = np.where(np.asarray(do_meet)[..., None], xy, np.nan)
        turns = np.stack(np.broadcast_arrays(a.orientation, b.orientation), axis=-1)
        return _corners(Estimate(xy, covariance), np.concatenate([turns, turns + np.pi], -1), frame)
    if isinstance(a, SegmentSet) and isinstance(b, RimSet):
        meet: Callable[..., Floats] = partial(_of_line_and_rim, b._matrix)
    elif isinstance(a, CircleSet) and isinstance(b, CircleSet):
        meet = _of_circles
    else:
        raise TypeError(
            "intersect takes two segments, a segment and a circle or an ellipse, or two circles; "
            f"not {type(a).__name__} and {type(b).__name__}"
        )
    frame = _shared_frame(a, b)
    xy, covariance = propagated(meet, a._estimate, b._estimate)
    blocks = np.stack([covariance[..., :2, :2], covariance[..., 2:, 2:]], axis=-3)
    both = Estimate(xy.reshape(-1, 2), blocks.reshape(-1, 2, 2))
    return _corners(both, np.empty((len(both.values), 0)), frame)


def _of_lines(a: Floats, b: Floats) -> Floats:
    u, v = _direction(a), _direction(b)
    along = _cross(b[..., :2] - a[..., :2], v) / _cross(u, v)
    return np.asarray(a[..., :2] + along[..., None] * u)


def _of_line_and_rim(matrix_of: Callable[[Floats], Floats], line: Floats, rim: Floats) -> Floats:
    """The adjugate of its matrix maps the rim to a circle, whose radius is the determinant."""
    centre, matrix = rim[..., :2], matrix_of(rim)
    adjugate = matrix[..., ::-1, ::-1] * [[1, -1], [-1, 1]]
    radius, way = _cross(matrix[..., 0], matrix[..., 1]), _direction(line)
    start, step = np.matvec(adjugate, line[..., :2] - centre), np.matvec(adjugate, way)
    speed = np.vecdot(step, step)
    middle = -np.vecdot(start, step) / speed
    half = np.sqrt(speed * radius**2 - _cross(start, step) ** 2) / speed
    ends = [line[..., :2] + (middle + sign * half)[..., None] * way for sign in (-1, 1)]
    return np.concatenate(ends, axis=-1)


def _of_circles(a: Floats, b: Floats) -> Floats:
    apart = b[..., :2] - a[..., :2]
    square = np.vecdot(apart, apart)[..., None]
    along = (a[..., 2:] ** 2 - b[..., 2:] ** 2 + square) / (2 * square)
    across = np.sqrt(a[..., 2:] ** 2 / square - along**2) * apart[..., ::-1] * [-1, 1]
    return np.concatenate([a[..., :2] + along * apart + s * across for s in (-1, 1)], axis=-1)


def _corners(points: Estimate, turns: Floats, frame: CurveArrays) -> CornerSet:
    is_void = np.isnan(points.values[..., :1])
    directions = np.full((*is_void.shape[:-1], _core.MOST_ARMS), np.nan)
    directions[..., : turns.shape[-1]] = np.sort((turns + np.pi) % (2 * np.pi) - np.pi, axis=-1)
    blank = np.full(is_void.shape[:-1], np.nan)
    columns = dict.fromkeys(("share", "coverage", "residual", "form_error", "log10_nfa"), blank)
    columns |= {
        "parameters": points.values,
        "covariance": np.where(is_void[..., None], np.nan, points.covariance),
        "directions": np.where(is_void, np.nan, directions),
    }
    return CornerSet._found(columns, frame)


def _shared_frame(a: object, b: object) -> CurveArrays:
    """Refuses sets that cannot be paired."""
    sets = [each for each in (a, b) if isinstance(each, ShapeSet)]
    if not sets:
        raise TypeError("a gauge needs shapes: segments, circles, ellipses or corners")
    first, last = sets[0], sets[-1]
    maps = [np.eye(3) if each.affine is None else each.affine for each in (first, last)]
    if first.unit != last.unit or (maps[0] != maps[1]).any():
        raise ValueError("the shapes are in different coordinates: transform them alike")
    counts = [len(np.atleast_2d(_estimate(each).values)) for each in (a, b)]
    if counts[0] != counts[1] and 1 not in counts:
        raise ValueError(
            f"cannot pair {counts[0]} shapes with {counts[1]}: give as many of each, or just one"
        )
    return first._frame


def _estimate(given: object) -> Estimate:
    if isinstance(given, ShapeSet):
        return given._estimate
    if isinstance(given, CurveArrays):
        raise TypeError("a gauge takes shapes, not curves: fit them first, as by .fit('line')")
    points = np.asarray(given, np.float64)
    if points.ndim not in (1, 2) or points.shape[-1] != 2:
        raise ValueError(f"points must be (x, y) or of shape (n, 2), not {points.shape}")
    return Estimate(points, np.zeros((*points.shape, 2)))


def _read(estimate: Estimate, unit: str | None) -> Measurement:
    return Measurement(estimate.values[..., 0][()], estimate.errors[..., 0][()], unit)


def _direction(segments: Floats) -> Floats:
    chords = segments[..., 2:] - segments[..., :2]
    return np.asarray(chords / np.linalg.norm(chords, axis=-1, keepdims=True))


def _middle(segments: Floats) -> Floats:
    return (segments[..., :2] + segments[..., 2:]) / 2


def _cross(u: Floats, v: Floats) -> Floats:
    return np.asarray(u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0])
