"""The image that curves are drawn over."""

from __future__ import annotations

import io
from binascii import b2a_base64
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._curves.base import CurveArrays
from sureline._io.image import Image, ImageLike, as_image

if TYPE_CHECKING:
    import PIL.Image

Backdrop: TypeAlias = ImageLike | bool | None
"""True for the image that the curves were found in, False for none, or another of its shape."""

COLOUR = "#ff2d55"

_NO_DATA_GREY = 128
_SAMPLES_FOR_RANGE = 20_000
_DARKEST_UNSTRETCHED = 32


def chosen(curves: CurveArrays, image: Backdrop) -> Image | None:
    if image is True:
        image = curves._backdrop
        if isinstance(image, Path) and not image.is_file():
            return None
    if image is None or image is False:
        return None
    checked = as_image(image)
    curves._check_shape(checked)
    return checked


def file_name(curves: CurveArrays) -> str:
    """The name of the curves' image file, if any, without what text formats cannot hold."""
    path = curves._backdrop.path if isinstance(curves._backdrop, Image) else curves._backdrop
    name = "" if path is None else path.name
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in name)


def canvas_shape(curves: CurveArrays, image: Image | None) -> tuple[int, int]:
    """The image's shape, or failing that one that reaches the last point."""
    if shape := curves.shape or (image and image.shape):
        return shape
    right, bottom = curves.points.max(axis=0, initial=0)
    return int(bottom) + 2, int(right) + 2


def pen_width(shape: tuple[int, int]) -> float:
    """A line that still shows when the whole picture is fitted to a screen."""
    return max(1.0, max(shape) / 1000)


def displayed(image: Image) -> Array:
    """`(H, W, 1)` or `(H, W, 3)` bytes. Anything but an ordinary 8-bit picture is stretched."""
    pixels = image.pixels
    if pixels.shape[2] not in (1, 3):
        with np.errstate(invalid="ignore"):
            pixels = pixels.mean(axis=2, keepdims=True)
    if pixels.dtype != np.uint8 or pixels.max() < _DARKEST_UNSTRETCHED:
        low, high = _display_range(pixels if image.valid is None else pixels[image.valid])
        with np.errstate(invalid="ignore", over="ignore"):
            scaled = np.subtract(pixels, low, dtype=np.result_type(pixels, np.float32))
            scaled *= 255.5 / (high - low or 1)
            pixels = scaled.clip(0, 255, out=scaled).astype(np.uint8)
    if image.valid is not None:
        pixels = np.where(image.valid[..., None], pixels, np.uint8(_NO_DATA_GREY))
    return np.ascontiguousarray(pixels)


def _display_range(values: Array) -> tuple[float, float]:
    """All the values, unless a few hot pixels would leave the rest in the dark."""
    if not values.size:
        return 0.0, 1.0
    values = values.reshape(-1)
    sample = np.sort(values[:: values.size // _SAMPLES_FOR_RANGE | 1])
    low, high = float(sample[len(sample) // 1000]), float(sample[-1 - len(sample) // 1000])
    least, most, margin = float(values.min()), float(values.max()), (high - low) / 2
    return (max(least, low - margin), min(most, high + margin)) if margin else (least, most)


def data_url(file: bytes, kind: str) -> bytes:
    return b"data:image/%s;base64,%s" % (kind.encode(), b2a_base64(file, newline=False))


def embedded(image: Image) -> bytes:
    """The image as a URL. A JPEG stays one, at a tenth of the size, and loses its metadata."""
    pixels = displayed(image)
    if image.path is None or image.path.suffix.lower() not in (".jpg", ".jpeg"):
        return data_url(_core.encode_png(pixels), "png")
    file = io.BytesIO()
    as_pillow(pixels).save(file, "JPEG", quality=90)
    return data_url(file.getvalue(), "jpeg")


def as_pillow(pixels: Array) -> PIL.Image.Image:
    from PIL.Image import fromarray

    return fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
