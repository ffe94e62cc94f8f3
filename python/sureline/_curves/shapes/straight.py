"""Segments, and the corners in which edges meet."""

import numpy as np

from sureline._arrays import Array, Floats, Ints
from sureline._curves.shapes.base import ShapeSet, jacobian, with_errors

_RAY = 6.0
"""The length at which a corner's edges are drawn, in pixels."""


class SegmentSet(ShapeSet):
    """Straight segments, with the brighter side on the same hand as for curves.

    `covariance` is that of (start x, start y, end x, end y). An end is known well across the
    segment, and only to about a pixel along it.
    """

    _NOUN, _POINTS = "segment", 2

    @property
    def start(self) -> Floats:
        """`(n, 2)`, as (x, y)."""
        return self._parameters[..., :2]

    @property
    def end(self) -> Floats:
        """`(n, 2)`, as (x, y)."""
        return self._parameters[..., 2:]

    @property
    def length(self) -> Floats:
        return np.asarray(np.linalg.norm(self.end - self.start, axis=-1))[()]

    @property
    def orientation(self) -> Floats:
        """The direction from start to end, in radians from x towards y."""
        return np.asarray(np.arctan2(*(self.end - self.start).T[::-1]))[()]

    @property
    def position_error(self) -> Floats:
        """The standard error of the middle, across the segment."""
        return self._across(0.5, 0.5)

    @property
    def orientation_error(self) -> Floats:
        return self._across(-1, 1) / self.length

    def _across(self, of_start: float, of_end: float) -> Floats:
        """The standard error across the segment of a weighted sum of its ends."""
        normal = np.stack([-np.sin(self.orientation), np.cos(self.orientation)], axis=-1)
        weights = np.concatenate([of_start * normal, of_end * normal], axis=-1)
        variance = np.vecdot(weights, np.matvec(self.covariance, weights))
        return np.asarray(np.sqrt(np.maximum(variance, 0)))[()]

    def _measures(self) -> dict[str, Array]:
        ends = dict(zip(("start_x", "start_y", "end_x", "end_y"), self._parameters.T, strict=True))
        turned = with_errors(orientation=(self.orientation, self.orientation_error))
        return {**ends, "length": self.length, **turned, "position_error": self.position_error}

    def _traces(self) -> Floats:
        return self._parameters.reshape(-1, 2, 2)


class CornerSet(ShapeSet):
    """Points in which edges meet: corners, and junctions of three or more.

    `covariance` is that of (x, y). A point has no `coverage` or `form_error`, so those are NaN.
    """

    _NOUN = "corner"

    directions: Floats
    """`(n, 8)`: those in which the edges leave, in radians from x towards y; then NaN."""

    @property
    def xy(self) -> Floats:
        """`(n, 2)`."""
        return self._parameters

    @property
    def xy_error(self) -> Floats:
        return self._estimate.errors

    @property
    def degree(self) -> Ints:
        """The number of edges that meet: 2 at a corner, 3 at a T, and 4 on a chessboard."""
        return np.asarray(np.isfinite(self.directions).sum(axis=-1))[()]

    def _measures(self) -> dict[str, Array]:
        x, y = zip(self.xy.T, self.xy_error.T, strict=True)
        directions = {f"direction_{k}": column for k, column in enumerate(self.directions.T)}
        return {**with_errors(x=x, y=y), "degree": self.degree, **directions}

    def _rays(self) -> Floats:
        return np.stack([np.cos(self.directions), np.sin(self.directions)], axis=-1)

    def _stretches(self, matrix: Floats) -> dict[str, Array]:
        x, y = np.moveaxis(
            np.matvec(jacobian(self.xy, matrix)[..., None, :, :], self._rays()), -1, 0
        )
        return super()._stretches(matrix) | {"directions": np.sort(np.arctan2(y, x), axis=-1)}

    def _traces(self) -> Floats:
        """A star: out along each edge, and back."""
        rays = np.nan_to_num(self._rays()) * _RAY * (self._frame._pixel_size() or 1)
        star = np.stack([rays, np.zeros_like(rays)], axis=2).reshape(-1, 2 * rays.shape[1], 2)
        return np.asarray(self.xy[:, None] + star[:, : 2 * self.degree.max(initial=1) - 1 or 2])
