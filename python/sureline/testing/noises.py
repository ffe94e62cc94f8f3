"""Ready-made noises. Each function returns a callable `rng -> image`.

A `shape` of `(H, W, 3)` gives colour. Images are 8-bit, unless `rounded=False` or the law says so.
"""

import io
import math
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageFilter

from sureline._arrays import Array
from sureline._checks import positive_number, whole_number

__all__ = [
    "binary",
    "blurred",
    "camera",
    "cauchy",
    "correlated",
    "demosaiced",
    "denoised",
    "gamma",
    "gaussian",
    "independent",
    "jpeg",
    "laplace",
    "lognormal",
    "masked",
    "pareto",
    "poisson",
    "resized",
    "rotated",
    "salt_and_pepper",
    "sharpened",
    "speckle",
    "uneven",
    "uniform",
    "upsampled",
    "webp",
    "weibull",
]

type Law = Callable[[np.random.Generator], Array]
type Shape = tuple[int, ...]

_SHAPE = (128, 128)


def gaussian(sigma: float = 10, shape: Shape = _SHAPE, *, rounded: bool = True) -> Law:
    return lambda rng: _grey(rng.normal(0, sigma, shape), rounded)


def laplace(scale: float = 10, shape: Shape = _SHAPE, *, rounded: bool = True) -> Law:
    return lambda rng: _grey(rng.laplace(0, scale, shape), rounded)


def cauchy(scale: float = 3, shape: Shape = _SHAPE, *, rounded: bool = True) -> Law:
    return lambda rng: _grey(scale * rng.standard_cauchy(shape), rounded)


def gamma(k: float = 0.1, shape: Shape = _SHAPE) -> Law:
    """Floats. These four laws span many decades."""
    return lambda rng: rng.gamma(k, 1, shape)


def weibull(k: float = 0.3, shape: Shape = _SHAPE) -> Law:
    return lambda rng: rng.weibull(k, shape)


def pareto(alpha: float = 0.5, shape: Shape = _SHAPE) -> Law:
    return lambda rng: rng.pareto(alpha, shape)


def lognormal(sigma: float = 3, shape: Shape = _SHAPE) -> Law:
    return lambda rng: rng.lognormal(0, sigma, shape)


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
        y, x = np.indices(mosaic.shape) % 2
        sites = np.equal.outer(y + x, np.arange(3))
        return _filtered(mosaic[..., None] * sites, tent, tent) / _filtered(sites, tent, tent)

    return draw


def jpeg(noise: Law, quality: int = 50) -> Law:
    """After JPEG compression. This and the five below take values from 0 to 255."""
    return _through_pillow(noise, lambda image: _compressed(image, "JPEG", quality))


def webp(noise: Law, quality: int = 75) -> Law:
    return _through_pillow(noise, lambda image: _compressed(image, "WEBP", quality))


def sharpened(noise: Law, radius: float = 1.5, amount: float = 1) -> Law:
    """Under an unsharp mask."""
    mask = ImageFilter.UnsharpMask(positive_number("radius", radius), round(100 * amount), 0)
    return _through_pillow(noise, lambda image: image.filter(mask))


def denoised(noise: Law, size: int = 3) -> Law:
    """Under a median filter, whose size is odd."""
    median = ImageFilter.MedianFilter(whole_number("size", size, 3, 99))
    return _through_pillow(noise, lambda image: image.filter(median))


def resized(noise: Law, factor: float = 1.5) -> Law:
    """Scaled about its corner by bicubic interpolation, and cut to no more than it was."""
    positive_number("factor", factor)

    def resize(image: Image.Image) -> Image.Image:
        width, height = (min(side, max(round(side * factor), 1)) for side in image.size)
        box = 0, 0, min(width / factor, image.width), min(height / factor, image.height)
        return image.resize((width, height), Image.Resampling.BICUBIC, box)

    return _through_pillow(noise, resize)


def rotated(noise: Law, degrees: float = 7) -> Law:
    """Turned by bilinear interpolation. Mirror images fill the corners."""

    def rotate(image: Image.Image) -> Image.Image:
        margin, pixels = max(image.size) // 2, np.asarray(image)
        widths = [(margin, margin), (margin, margin), (0, 0)][: pixels.ndim]
        padded = Image.fromarray(np.pad(pixels, widths, "symmetric"))
        box = margin, margin, margin + image.width, margin + image.height
        return padded.rotate(degrees, Image.Resampling.BILINEAR).crop(box)

    return _through_pillow(noise, rotate)


def uneven(noise: Law, ratio: float = 10) -> Law:
    """Floats, whose deviations from the mean are `ratio` times smaller in the left half."""

    def draw(rng: np.random.Generator) -> Array:
        image = noise(rng).astype(np.float64)
        left, mean = image[:, : image.shape[1] // 2], image.mean()
        left[...] = mean + (left - mean) / positive_number("ratio", ratio)
        return image

    return draw


def speckle(sigma: float = 2, shape: tuple[int, int] = _SHAPE) -> Law:
    """The intensity of coherent light, as in ultrasound or radar, with grains of about `sigma`."""
    field = blurred(lambda rng: rng.normal(size=shape), sigma)
    return lambda rng: field(rng) ** 2 + field(rng) ** 2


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
        "gamma 0.1": gamma(0.1, shape),
        "weibull 0.3": weibull(0.3, shape),
        "pareto 0.5": pareto(0.5, shape),
        "lognormal 3": lognormal(3, shape),
    }


def correlated(shape: tuple[int, int] = _SHAPE) -> dict[str, Law]:
    """Noises of correlated pixels, by name. They lie outside `noise="independent"`."""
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


def camera(shape: tuple[int, int] = _SHAPE) -> dict[str, Law]:
    """The correlated noises, and the usual chains from a sensor to a file, by name."""
    grey, colour = gaussian(10, shape), gaussian(8, (*shape, 3))
    raw = demosaiced(grey)
    return correlated(shape) | {
        "jpeg 75, faint": jpeg(gaussian(2, shape), 75),
        "jpeg 30, colour": jpeg(colour, 30),
        "jpeg 90, colour": jpeg(colour, 90),
        "webp": webp(colour),
        "median": denoised(grey, 5),
        "sharpened": sharpened(blurred(gaussian(20, shape), 1)),
        "enlarged": resized(grey, 3),
        "rotated": rotated(grey),
        "uneven": uneven(blurred(gaussian(40, shape), 1.2)),
        "clipped": lambda rng: _bytes(blurred(gaussian(25, shape), 1.2)(rng) - 128),
        "demosaiced, sharpened, jpeg": jpeg(sharpened(raw), 85),
        "demosaiced, median, jpeg": jpeg(sharpened(denoised(raw)), 75),
        "jpeg, enlarged, jpeg": jpeg(resized(jpeg(colour, 75), 2), 90),
        "jpeg, rotated": rotated(jpeg(colour, 50)),
    }


def _through_pillow(noise: Law, change: Callable[[Image.Image], Image.Image]) -> Law:
    return lambda rng: np.asarray(change(Image.fromarray(_bytes(noise(rng)))))


def _compressed(image: Image.Image, codec: str, quality: int) -> Image.Image:
    image.save(file := io.BytesIO(), codec, quality=quality)
    return Image.open(file).convert(image.mode)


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
