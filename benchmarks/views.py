"""Second views of a photograph, with their true maps. The tests use these too."""

import io
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

type Floats = NDArray[np.float64]
type Grey = NDArray[np.uint8]


def moved(
    shape: tuple[int, ...], angle: float, scale: float = 1, tilt: float = 1, keystone: float = 0
) -> Floats:
    """A turn, a zoom, a squeeze and a change of perspective about the middle, and a small shift."""
    middle = np.eye(3)
    middle[:2, 2] = shape[1] / 2, shape[0] / 2
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    turn = np.array([[cos, -sin, 7.3], [sin, cos, -4.6], [0, 0, 1]])
    slant = np.array([[1 / tilt, 0, 0], [0, 1, 0], [keystone / shape[1], 0, 1]])
    return middle @ turn @ slant @ np.linalg.inv(middle)


def mapped(matrix: Floats, points: Floats) -> Floats:
    lifted = points @ matrix[:, :2].T + matrix[:, 2]
    return lifted[..., :2] / lifted[..., 2:]


def warped(image: Grey, matrix: Floats, ground: Grey | None = None, fineness: int = 3) -> Floats:
    """Each pixel is the mean of `fineness`² samples. Beyond the image is `ground`, or grey."""
    height, width = image.shape
    y, x = (np.indices((height * fineness, width * fineness)) + 0.5) / fineness - 0.5
    source = mapped(np.linalg.inv(matrix), np.stack([x, y], axis=-1)).transpose(2, 0, 1)[::-1]
    fine = ndimage.map_coordinates(image.astype(float), source, order=1, cval=np.nan)
    view = fine.reshape(height, fineness, width, fineness).mean(axis=(1, 3))
    if ground is None:
        return np.nan_to_num(view, nan=128)
    return np.where(
        np.isnan(view), np.pad(ground, [(0, height), (0, width)], "wrap")[:height, :width], view
    )


def recorded(view: Floats, noise: float = 2, quality: int | None = None) -> Grey:
    noisy = view + np.random.default_rng(0).normal(0, noise, view.shape)
    pixels = np.clip(noisy, 0, 255).round().astype(np.uint8)
    if quality is None:
        return pixels
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(buffer))


CHANGES: dict[str, tuple[tuple[float, ...], Callable[[Floats], Grey]]] = {
    "turn": ((2.0,), recorded),
    "zoom 2": ((0.7, 1 / 2), recorded),
    "zoom 4": ((-1.2, 1 / 4), recorded),
    "tilt 2": ((0.3, 1, 2, 0.3), recorded),
    "tilt 3.5": ((-0.5, 1, 3.5, 0.4), recorded),
    "blur 4": ((0.1,), lambda view: recorded(ndimage.gaussian_filter(view, 4))),
    "dark": ((0.1,), lambda view: recorded(40 * (view / 255) ** 1.6, noise=1.5)),
    "noise 25": ((0.1,), lambda view: recorded(view, noise=25)),
    "JPEG 3": ((0.1,), lambda view: recorded(view, quality=3)),
}
"""The arguments of `moved`, and what the camera does."""


def changed(image: Grey, change: str, ground: Grey | None = None) -> tuple[Grey, Floats]:
    motion, camera = CHANGES[change]
    matrix = moved(image.shape, *motion)
    return camera(warped(image, matrix, ground)), matrix


def transfer_error(found: Floats, true: Floats, a: Grey, b: Grey) -> float:
    """The mean distance in `b` between the two maps, over a grid of points that both views see."""
    grid = np.stack(np.meshgrid(*(np.linspace(0, n - 1, 40) for n in a.shape[1::-1])), axis=-1)
    there = mapped(true, grid)
    is_shared = ((there >= 0) & (there <= np.subtract(b.shape[1::-1], 1))).all(axis=-1)
    return float(np.linalg.norm(mapped(found, grid) - there, axis=-1)[is_shared].mean())
