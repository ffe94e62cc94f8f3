"""Circles and ellipses. Both are the points `center + M @ u`, for unit vectors u."""

import math
from abc import abstractmethod

import numpy as np

from sureline._arrays import Array, Floats, Ints
from sureline._curves.affine import determinant, is_affine
from sureline._curves.shapes.base import ShapeSet, projected, with_errors
from sureline._curves.shapes.errors import propagated

_SAG = 0.02
"""How far a drawn polygon may be from its rim, in pixels."""
_ROUND = 1e-4
"""A map that stretches one way by less than this share more than another keeps circles round."""


class RimSet(ShapeSet):
    @property
    def center(self) -> Floats:
        """`(n, 2)`, as (x, y)."""
        return self._parameters[..., :2]

    @property
    def center_error(self) -> Floats:
        return self._estimate.errors[..., :2]

    @property
    def polarity(self) -> Ints:
        """1 if it is brighter inside, -1 if darker, and 0 if it was fitted to an open curve."""
        return np.asarray(self._polarity, np.int64)[()]

    @staticmethod
    @abstractmethod
    def _matrix(parameters: Floats) -> Floats:
        """M, as `(..., 2, 2)`."""

    def _centre_columns(self) -> dict[str, Array]:
        x, y = zip(self.center.T, self.center_error.T, strict=True)
        return with_errors(center_x=x, center_y=y)

    def _traces(self) -> Floats:
        matrix = self._matrix(self._parameters)
        size = np.nan_to_num(matrix).max(initial=0) / (self._frame._pixel_size() or 1)
        sides = int(np.clip(math.pi * math.sqrt(size / (2 * _SAG)), 64, 1024))
        way = np.where(self._polarity < 0, -1, 1) * np.sign(determinant(self.affine))
        angles = np.arange(sides + 1) % sides * (2 * math.pi / sides) * way[:, None]
        rims = np.stack([np.cos(angles), np.sin(angles)], axis=-1) @ matrix
        return np.asarray(self.center[:, None] + rims)


class CircleSet(RimSet):
    """Circles. `covariance` is that of (center x, center y, radius)."""

    _NOUN = "circle"

    @property
    def radius(self) -> Floats:
        return self._parameters[..., 2][()]

    @property
    def radius_error(self) -> Floats:
        return self._estimate.errors[..., 2][()]

    @staticmethod
    def _matrix(parameters: Floats) -> Floats:
        return np.asarray(parameters[..., 2, None, None] * np.eye(2))

    def _measures(self) -> dict[str, Array]:
        sizes = with_errors(
            radius=(self.radius, self.radius_error),
            diameter=(2 * self.radius, 2 * self.radius_error),
        )
        return {**self._centre_columns(), **sizes, "polarity": self.polarity}

    def _mapped(self, matrix: Floats, parameters: Floats) -> Floats:
        most, least = np.linalg.svdvals(matrix[:2, :2])
        if not is_affine(matrix) or most > least * (1 + _ROUND):
            raise ValueError(
                "this transform turns circles into ellipses: find ellipses and transform those, "
                "or transform curves and then fit circles to them"
            )
        radius = parameters[..., 2:] * math.sqrt(most * least)
        return np.concatenate([projected(parameters[..., :2], matrix), radius], axis=-1)


class EllipseSet(RimSet):
    """Ellipses. `covariance` is that of (center x, center y, xx, xy, yy).

    The last three make the symmetric matrix that maps the unit circle onto the ellipse. Unlike the
    orientation, they stay well defined when the axes are equal.
    """

    _NOUN = "ellipse"

    @property
    def semi_axes(self) -> Floats:
        """`(n, 2)`, the major one first."""
        return _semi_axes(self._parameters)

    @property
    def semi_axes_error(self) -> Floats:
        return propagated(_semi_axes, self._estimate).errors

    @property
    def orientation(self) -> Floats:
        """That of the major axis, in radians from x towards y, within ±π/2."""
        return _orientation(self._parameters)[..., 0][()]

    @property
    def orientation_error(self) -> Floats:
        return propagated(_orientation, self._estimate, period=math.pi).errors[..., 0][()]

    @staticmethod
    def _matrix(parameters: Floats) -> Floats:
        return parameters[..., [[2, 3], [3, 4]]]

    def _measures(self) -> dict[str, Array]:
        major, minor = zip(self.semi_axes.T, self.semi_axes_error.T, strict=True)
        turn = self.orientation, self.orientation_error
        sizes = with_errors(semi_major=major, semi_minor=minor, orientation=turn)
        return {**self._centre_columns(), **sizes, "polarity": self.polarity}

    def _mapped(self, matrix: Floats, parameters: Floats) -> Floats:
        """About the centre's image, the unit circle maps to A·u/(1 + b·u). Its dual conic gives the
        new centre and M²."""
        centre = projected(parameters[..., :2], matrix)
        weight = np.asarray(parameters[..., :2] @ matrix[2, :2] + matrix[2, 2])[..., None]
        shape = self._matrix(parameters) / weight[..., None]
        a = (matrix[:2, :2] - centre[..., None] * matrix[2, :2]) @ shape
        b = np.matvec(shape, matrix[2, :2])
        rest = 1 - np.vecdot(b, b)[..., None]
        shift = -np.matvec(a, b) / rest
        square = a @ a.mT / rest[..., None] + shift[..., None] * shift[..., None, :]
        xx, xy, yy = square[..., 0, 0], square[..., 0, 1], square[..., 1, 1]
        root = np.sqrt(xx * yy - xy * xy)
        entries = np.stack([xx + root, xy, yy + root], axis=-1)
        return np.concatenate(
            [centre + shift, entries / np.sqrt(xx + yy + 2 * root)[..., None]], -1
        )


def _semi_axes(parameters: Floats) -> Floats:
    xx, xy, yy = np.moveaxis(parameters[..., 2:], -1, 0)
    spread = np.hypot((xx - yy) / 2, xy)
    return np.stack([(xx + yy) / 2 + spread, (xx + yy) / 2 - spread], axis=-1)


def _orientation(parameters: Floats) -> Floats:
    xx, xy, yy = np.moveaxis(parameters[..., 2:], -1, 0)
    return np.asarray(np.arctan2(2 * xy, xx - yy) / 2)[..., None]
