"""A map between two images, with its errors."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sureline._arrays import Floats, read_only
from sureline._curves.affine import mapped_points, weights_of
from sureline._curves.curves import Curves
from sureline._curves.export.plot import _Axes
from sureline._io.image import Image


@dataclass(frozen=True, eq=False, repr=False)
class Match:
    """Where a source lies in a target: a template in an image, or one view in another.

    `align` and `Shape.find` make these. Errors are standard errors, from the scatter of the edges
    about the map. They leave out what the motion cannot model, such as a lens's distortion.

    Example
    -------
    >>> image = sl.read("examples/camera.png").pixels
    >>> match = sl.align(image[20:, 30:], image, motion="rigid")
    >>> match.apply([0, 0]).round().tolist()
    [30.0, 20.0]
    """

    matrix: Floats
    """The 3×3 map from `(x, y)` in the source to the target. Its last entry is 1."""
    covariance: Floats
    """The 9×9 covariance of the matrix's entries, row by row."""
    log10_nfa: float
    """log₁₀ of the number of false alarms: the lower, the surer."""
    seen: float
    """The share of the length of the source's curves that the target shows."""
    curves: Curves
    """Those stretches, placed in the target."""
    origin: tuple[float, float]
    """The middle of the source: of its pixels, or of the box around a template's curves."""

    def __post_init__(self) -> None:
        vars(self).update(matrix=read_only(self.matrix), covariance=read_only(self.covariance))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(vars(self).values())

    def apply(self, points: ArrayLike) -> Floats:
        """Map points of the source to the target.

        Parameters
        ----------
        points : array_like
            `(x, y)` along the last axis.
        """
        given = _points(points)
        return mapped_points(given.reshape(-1, 2), self.matrix).reshape(given.shape)

    def error_at(self, points: ArrayLike) -> Floats:
        """The standard errors of `apply(points)` in x and y, in pixels of the target.

        Parameters
        ----------
        points : array_like
            `(x, y)` in the source, along the last axis.
        """
        given = _points(points)
        return self._errors(self._slopes(given.reshape(-1, 2))).reshape(given.shape)

    @property
    def matrix_error(self) -> Floats:
        """The standard error of each entry of `matrix`."""
        return self._errors(np.eye(9)).reshape(3, 3)

    @property
    def center(self) -> Floats:
        """Where `origin` lies in the target."""
        return self.apply(self.origin)

    @property
    def center_error(self) -> Floats:
        """The standard errors of `center` in x and y."""
        return self.error_at(self.origin)

    @property
    def angle(self) -> float:
        """The turn at `origin`, in radians from x towards y: clockwise on a screen."""
        return float(np.angle(self._similarity()[0]))

    @property
    def angle_error(self) -> float:
        """The standard error of `angle`. A symmetric shape has other angles that fit as well."""
        factor, slopes = self._similarity()
        return float(self._errors((slopes / factor).imag))

    @property
    def scale(self) -> float:
        """The factor on lengths of the similarity that is nearest to the map at `origin`."""
        return abs(self._similarity()[0])

    @property
    def scale_error(self) -> float:
        """The standard error of `scale`."""
        factor, slopes = self._similarity()
        return abs(factor) * float(self._errors((slopes / factor).real))

    def plot(self, ax: _Axes | None = None, **options: Any) -> _Axes:
        """Draw the stretches that were seen over the target, and return the axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. Several matches can share one.
        **options
            As for `Curves.plot`, such as `color` or `image`.
        """
        return self.curves.plot(ax, **options)

    def _repr_html_(self) -> str | None:
        return self.curves._repr_html_()

    def __repr__(self) -> str:
        x, y = self.center
        return (
            f"<Match: at ({x:.2f}, {y:.2f}), {math.degrees(self.angle):.2f}°, "
            f"scale {self.scale:.3f}, {self.seen:.0%} seen, log10_nfa {self.log10_nfa:.1f}>"
        )

    def _slopes(self, points: Floats) -> Floats:
        """The derivatives of each mapped point's x and y by the matrix's entries."""
        lifted = np.column_stack([points, np.ones(len(points))])
        rows = np.zeros((len(points), 2, 3))
        rows[:, [0, 1], [0, 1]] = 1
        rows[:, :, 2] = -mapped_points(points, self.matrix)
        lifted /= weights_of(points, self.matrix)[:, None]
        return np.reshape(rows[..., None] * lifted[:, None, None, :], (-1, 2, 9))

    def _errors(self, slopes: Floats) -> Floats:
        variances = np.einsum("...i,ij,...j", slopes, self.covariance, slopes)
        return np.asarray(np.sqrt(np.maximum(variances, 0)))

    def _similarity(self) -> tuple[complex, Any]:
        """The complex factor that best maps four neighbours of `origin`, and its derivatives."""
        steps = np.array([1, 1j, -1, -1j])
        points = np.column_stack([steps.real, steps.imag]) + self.origin
        weights = np.outer(steps.conj() / 4, [1, 1j])
        factor = complex((weights * self.apply(points)).sum())
        return factor, np.tensordot(weights, self._slopes(points))


def _points(points: ArrayLike) -> Floats:
    array = np.asarray(points, np.float64)
    if array.shape[-1:] != (2,) or not np.isfinite(array).all():
        raise ValueError(f"points must be finite (x, y) along the last axis, not {array.shape}")
    return array


def match_in(target: Image, fields: dict[str, Any], origin: tuple[float, float]) -> Match:
    """From what the core returns."""
    fields["curves"] = Curves._found_in(target, fields["curves"])
    return Match(**fields, origin=origin)


def middle_of(image: Image) -> tuple[float, float]:
    return (image.shape[1] - 1) / 2, (image.shape[0] - 1) / 2
