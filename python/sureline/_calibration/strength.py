"""How far the contrast along a curve stands above the usual differences of its image."""

import math

import numpy as np

from sureline import _core
from sureline._arrays import Floats, Ints, offsets_of
from sureline._curves.curves import Curves
from sureline._io.image import Image

_PRICE = 2.0
"""Curves seek out high differences, and in noise reach about this many usual ones."""
_SHORT = 10.0
"""Pixels of length over which noise does not average out."""
_SAMPLES = 2**13
_POINTS = 64
"""The most that are read of one curve."""


def strengths(curves: Curves, image: Image) -> Floats:
    """∫(difference/usual − price) ds / √(length + short), for each curve. It has no unit."""
    if not len(curves):
        return np.empty(0)
    sample = _differences(image, _core.sites(image.shape, min(_SAMPLES, math.prod(image.shape))))
    sample = sample[~np.isnan(sample)]
    # The square roots keep real edges from weighing much in it.
    usual = np.mean(np.sqrt(sample)) ** 2 if sample.any() else 0.0
    lengths = np.diff(curves.offsets)
    counts = np.minimum(lengths, _POINTS)
    starts = offsets_of(counts)
    curve = np.repeat(np.arange(len(curves)), counts)
    along = (np.arange(starts[-1]) - starts[curve]) * lengths[curve] // counts[curve]
    differences = _differences(image, curves.points.take(curves.offsets[curve] + along, axis=0))
    with np.errstate(divide="ignore", invalid="ignore"):
        gains = np.nan_to_num(np.minimum(differences / usual, 1e6) - _PRICE)
    means: Floats = np.add.reduceat(gains, starts[:-1]) / counts
    return means * curves.length / np.sqrt(curves.length + _SHORT)


def _differences(image: Image, points: Floats) -> Floats:
    """The norm over x, y and the channels of the differences across three pixels, or NaN."""
    height, width = image.shape
    pixels = image.pixels.reshape(height * width, -1)
    # In half pixels, which give both the cell and the nearest pixel.
    x, y = (2 * np.clip(points, 0, [width - 1, height - 1])).astype(np.int64).T

    def across(first: Ints, second: Ints) -> Floats:
        with np.errstate(invalid="ignore"):
            steps = np.subtract(pixels.take(first, 0), pixels.take(second, 0), dtype=np.float64)
        if image.valid is not None:
            steps[~(image.valid.take(first) & image.valid.take(second))] = math.nan
        return steps

    row, column = (y + 1) // 2 * width, (x + 1) // 2
    left, right = np.maximum(x // 2 - 1, 0), np.minimum(x // 2 + 2, width - 1)
    up, down = np.maximum(y // 2 - 1, 0), np.minimum(y // 2 + 2, height - 1)
    steps = np.hstack(
        [across(row + left, row + right), across(up * width + column, down * width + column)]
    )
    # In a unit whose squares neither overflow nor vanish.
    unit = float(np.fmax.reduce(np.abs(steps), axis=None)) or 1.0
    steps /= unit
    norms: Floats = unit * np.sqrt(np.einsum("ij,ij->i", steps, steps))
    return norms
