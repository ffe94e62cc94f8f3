"""Maps from pixels to physical or map coordinates: 3×3 matrices, affine or projective."""

from typing import Any, Literal

import numpy as np

from sureline._arrays import Array, Bools, Floats, Ints
from sureline._checks import one_of

type Origin = Literal["centre", "corner"]

_FROM_CORNER = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
# Coarser than the rounding of map coordinates, and far finer than any measurement.
_PIXEL_GRID = 2.0**-20


def as_matrix(affine: Any, origin: Origin | None, in_pixels: bool) -> Floats:
    """The matrix that acts on the points as they are."""
    one_of("origin", origin, (None, "centre", "center", "corner"))
    if origin == "corner" and not in_pixels:
        raise ValueError("these curves are already transformed, so they have no pixel corner")
    if hasattr(affine, "to_gdal"):
        origin = origin or ("corner" if in_pixels else "centre")
        affine = [[affine.a, affine.b, affine.c], [affine.d, affine.e, affine.f]]
    matrix = _square(np.asarray(affine))
    return checked_matrix(matrix @ _FROM_CORNER if origin == "corner" else matrix)


def _square(given: Array) -> Floats:
    if given.dtype.kind not in "uif":
        raise TypeError(f"a transform must be made of real numbers, not of {given.dtype}")
    matrix = np.eye(3)
    if given.shape in ((), (2,)):
        matrix[[0, 1], [0, 1]] = given
    elif given.shape in ((2, 2), (2, 3), (3, 3)):
        matrix[: given.shape[0], : given.shape[1]] = given
    elif given.shape == (6,):
        raise ValueError(
            "six numbers could be in GDAL's order or in rasterio's: "
            "pass Affine.from_gdal(*numbers), Affine(*numbers) or a 2×3 matrix"
        )
    else:
        raise ValueError(
            "a transform must be a pixel size, a pair of them, a 2×3 or 3×3 matrix or an Affine, "
            f"not an array of shape {given.shape}"
        )
    return matrix


def checked_matrix(matrix: Floats) -> Floats:
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all():
        raise ValueError("a transform must be a finite 3×3 matrix")
    if is_affine(matrix):
        # A map's large offsets would swamp the rank of the whole.
        if np.linalg.matrix_rank(matrix[:2, :2]) < 2:
            raise ValueError("a transform must be invertible: this one flattens the curves")
    elif np.linalg.matrix_rank(matrix / np.abs(matrix).max(axis=1, keepdims=True).clip(1e-300)) < 3:
        raise ValueError("a transform must be invertible; an affine one's last row is 0, 0, 1")
    return matrix


def is_affine(matrix: Floats) -> bool:
    return bool(matrix[2].tolist() == [0, 0, 1])


def facing(matrix: Floats, points: Floats) -> Floats:
    """The same map, scaled to give the points positive weights, so that `determinant` has the
    sign of its effect on areas."""
    if not matrix[2, :2].any():
        return np.asarray(matrix / matrix[2, 2])
    weights = weights_of(points, matrix)
    if not ((weights > 0).all() or (weights < 0).all()):
        raise ValueError("the homography's horizon runs through the curves: select one side first")
    return -matrix if (weights < 0).any() else matrix


def weights_of(points: Floats, matrix: Floats) -> Floats:
    """The third homogeneous coordinate of each mapped point, which is zero on the horizon."""
    return np.asarray(matrix[2, 0] * points[:, 0] + matrix[2, 1] * points[:, 1] + matrix[2, 2])


def determinant(matrix: Floats | None) -> float:
    if matrix is None:
        return 1.0
    return float(np.linalg.det(matrix[:2, :2] if is_affine(matrix) else matrix))


def mapped_points(points: Floats, matrix: Floats) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        mapped = _mapped(points, matrix[:2, :2], matrix[:2, 2])
        if not is_affine(matrix):
            mapped /= weights_of(points, matrix)[:, None]
    if not np.isfinite(mapped).all():
        raise ValueError("the transform takes the points out of the range of float64")
    return mapped


def pixel_points(points: Floats, matrix: Floats) -> Floats:
    """Undo an affine map. Rounding puts a point that was on a pixel centre back on it."""
    pixels = _mapped(points, np.linalg.inv(matrix[:2, :2]), np.zeros(2), start=matrix[:2, 2])
    return np.rint(pixels / _PIXEL_GRID) * _PIXEL_GRID


def _mapped(points: Floats, linear: Array, shift: Floats, start: Floats | None = None) -> Floats:
    # A matrix product may round equal points differently, and so open a closed curve.
    x, y = points.T if start is None else (points[:, 0] - start[0], points[:, 1] - start[1])
    return np.column_stack([a * x + b * y + c for (a, b), c in zip(linear, shift, strict=True)])


def stretch_across(points: Floats, offsets: Ints, closed: Bools, matrix: Floats) -> Floats:
    """At each point, the factor by which the map scales distances across the curve.

    With J its Jacobian, a strip along the unit tangent t keeps |det J| of its area, and |J t| of
    its length.
    """
    after, before = np.arange(1, len(points) + 1), np.arange(-1, len(points) - 1)
    first, last = offsets[:-1], offsets[1:] - 1
    before[first] = np.where(closed, np.maximum(last - 1, first), first)
    after[last] = np.where(closed, np.minimum(first + 1, last), last)
    tangents = points[after] - points[before]
    # For the map (A p + b) / w with w = c · p + d, J t = (A t − (c · t) p′) / w.
    weights = weights_of(points, matrix)
    moved = _mapped(tangents, matrix[:2, :2], np.zeros(2))
    if not is_affine(matrix):
        moved -= (tangents @ matrix[2, :2])[:, None] * mapped_points(points, matrix)
    area, length = abs(determinant(matrix)) / weights**3, np.hypot(*moved.T) / weights
    stretch: Floats = np.sqrt(area)
    np.divide(area * np.hypot(*tangents.T), length, out=stretch, where=length > 0)
    return stretch
