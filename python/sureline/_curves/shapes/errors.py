"""The propagation of errors through any function of the shapes' parameters."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sureline._arrays import Floats


class Estimate(NamedTuple):
    """Values of shape `(..., P)`, and their covariances of shape `(..., P, P)`."""

    values: Floats
    covariance: Floats

    @property
    def errors(self) -> Floats:
        return np.sqrt(np.diagonal(self.covariance, axis1=-2, axis2=-1))


def propagated(
    function: Callable[..., Floats], *inputs: Estimate, period: float | None = None
) -> Estimate:
    """`function(*values)`, with the covariance that independent inputs give it.

    Each input moves by one deviation along each of its principal axes, both ways: the unscented
    transform. Unlike a derivative, that also holds at a kink, such as that of a distance at zero.
    `period` is that of a result which is an angle.
    """
    values = [each.values for each in inputs]
    with np.errstate(all="ignore"):
        middle = function(*values)
        covariance = np.zeros((*middle.shape, middle.shape[-1]))
        for index, each in enumerate(inputs):
            is_known = np.isfinite(each.covariance).all(axis=(-2, -1), keepdims=True)
            variances, axes = np.linalg.eigh(np.where(is_known, each.covariance, 0))
            steps = np.where(is_known, axes * np.sqrt(variances.clip(0))[..., None, :], np.nan)
            for step in np.moveaxis(np.concatenate([steps, -steps], axis=-1), -1, 0):
                moved = [*values[:index], each.values + step, *values[index + 1 :]]
                change = function(*moved) - middle
                if period is not None:
                    change -= period * np.round(change / period)
                covariance += change[..., :, None] * change[..., None, :] / 2
    return Estimate(middle, covariance)
