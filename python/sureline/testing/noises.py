"""Ready-made noises. Each function returns a callable `rng -> image`.

A `shape` of `(H, W, 3)` gives colour. Images are 8-bit, unless `rounded=False` or the law says so.
"""

from __future__ import annotations

import io
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from sureline._arrays import Array
from sureline._checks import positive_number, whole_number

__all__ = [
    "binary",
    "blurred",
    "cauchy",
    "correlated",
    "demosaiced",
    "gaussian",
    "independent",
    "jpeg",
    "laplace",
    "masked",
    "poisson",
    "salt_and_pepper",
    "uniform",
    "upsampled",
]

Law: TypeAlias = Callable[[np.random.Generator], Array]
Shape: TypeAlias = tuple[int, ...]

_SHAPE = (128, 128)


def gaussian(sigma: float = 10, shape: Shape = _SHAPE, *, rounded: bool = True) -> Law:
    return lambda rng: _grey(rng.normal(0, sigma, shape), rounded)


def laplace(scale: float = 10, shape: Shape = _SHAPE, *, rounded: bool = True) -> Law:
    return lambda rng: _grey(rng.laplace(0, scale, shape), rounded)


def cauchy(scale: float = 3, shape: Shape = _SHAPE, *, rounded: bool = True) -> Law:
    return lambda rng: _grey(scale * rng.standard_cauchy(shape), rounded)


def uniform(shape: Shape = _SHAPE) -> Law:
    return lambda rng: rng.integers(0, 256, shape, np.uint8)


def binary(share: float = 0.5, shape: Shape = _SHAPE) -> Law:
    """Booleans, of which this share is True."""
    return lambda rng: rng.random(shape) < share


def poisson(mean: float = 1, shape: Shape = _SHAPE) -> Law:
    """Photon counts."""
    return lambda rng: rng.poisson(mean, shape)


def salt_and_pepper(share: float = 0.01, shape: Shape = _SHAPE, *, sigma: float = 0) -> Law:
    """This share of black or white pixels, among Gaussian noise of deviation `sigma`."""

    def draw(rng: np.random.Generator) -> Array:
        impulses = 255 * rng.integers(0, 2, shape, np.uint8)
        return np.where(rng.random(shape) < share, impulses, gaussian(sigma, shape)(rng))

    return draw


def masked(noise: Law, share: float = 0.05) -> Law:
    """The same noise as a masked array, with no data at this share of the pixels."""

    def draw(rng: np.random.Generator) -> Array:
        image = noise(rng)
        hidden = rng.random(image.shape[:2]) < share
        return np.ma.MaskedArray(image, np.broadcast_to(hidden.T, image.T.shape).T)

    return draw


def blurred(noise: Law, sigma: float | tuple[float, float]) -> Law:
    """Floats under a Gaussian blur that wraps round, of one deviation or of two, for x and y."""
    along_x, along_y = (positive_number("sigma", s) for s in np.broadcast_to(sigma, 2).tolist())
    return lambda rng: _filtered(noise(rng), _bell(along_x), _bell(along_y))


def upsampled(noise: Law, factor: int = 2) -> Law:
    """Floats, enlarged `factor` times by bilinear interpolation."""
    box = np.full(whole_number("factor", factor, 1, 64), 1 / factor)
    return lambda rng: _filtered(noise(rng).repeat(factor, 0).repeat(factor, 1), box, box)


def demosaiced(noise: Law) -> Law:
    """Float colour, interpolated bilinearly from grey noise behind a Bayer filter."""

    def draw(rng: np.random.Generator) -> Array:
        mosaic, tent = noise(rng), np.array([0.5, 1, 0.5])
        sites = (np.indices(mosaic.shape) % 2).sum(axis=0)[..., None] == np.arange(3)
        return _filtered(mosaic[..., None] * sites, tent, tent) / _filtered(sites, tent, tent)

    return draw


def jpeg(noise: Law, quality: int = 50) -> Law:
    """Noise of values from 0 to 255, after JPEG compression."""
    from PIL import Image

    def draw(rng: np.random.Generator) -> Array:
        file = io.BytesIO()
        Image.fromarray(_bytes(noise(rng))).save(file, "JPEG", quality=quality)
        return np.asarray(Image.open(file))

    return draw


def independent(shape: Shape = _SHAPE) -> dict[str, Law]:
    """Noises of independent pixels, by name. Every detector keeps its bound on them."""
    return {
        **{f"gaussian {sigma}": gaussian(sigma, shape) for sigma in (0.3, 2, 10, 50)},
        "gaussian float": gaussian(1, shape, rounded=False),
        "uniform": uniform(shape),
        "binary": binary(0.5, shape),
        "poisson 0.05": poisson(0.05, shape),
        "poisson 1": poisson(1, shape),
        "laplace": laplace(10, shape),
        "cauchy": cauchy(3, shape),
        "cauchy float": cauchy(1, shape, rounded=False),
        "salt and pepper": salt_and_pepper(0.01, shape),
        "impulses": salt_and_pepper(0.02, shape, sigma=5),
    }


def correlated(shape: tuple[int, int] = _SHAPE) -> dict[str, Law]:
    """Noises of correlated pixels, by name. A detector needs `calibrate` for them."""
    white = gaussian(20, shape)
    return {
        "blur 1": blurred(white, 1),
        "blur 2": blurred(white, 2),
        "blur 2 by 0.5": blurred(white, (2, 0.5)),
        "jpeg 20": jpeg(gaussian(10, shape), 20),
        "jpeg 50": jpeg(gaussian(10, shape), 50),
        "upsampled": upsampled(gaussian(20, (shape[0] // 2, shape[1] // 2))),
        "demosaiced": demosaiced(white),
    }


def _grey(deviations: Array, rounded: bool) -> Array:
    return _bytes(128 + deviations) if rounded else 128 + deviations


def _bytes(values: Array) -> Array:
    return np.asarray(np.clip(np.round(values), 0, 255), np.uint8)


def _bell(sigma: float) -> Array:
    reach = math.ceil(4 * sigma)
    taps: Array = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return taps / math.fsum(taps)


def _filtered(image: Array, along_x: Array, along_y: Array) -> Array:
    for axis, taps in enumerate([along_y, along_x]):
        shifted = (tap * np.roll(image, k - len(taps) // 2, axis) for k, tap in enumerate(taps))
        image = np.asarray(sum(shifted))
    return image
