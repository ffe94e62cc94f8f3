"""The image that curves are drawn over."""

import io
import re
from binascii import b2a_base64
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._curves.base import CurveArrays
from sureline._io.image import Image, ImageLike, as_image

if TYPE_CHECKING:
    import PIL.Image

type Backdrop = ImageLike | bool | None
"""True for the image that the curves were found in, False for none, or another of its shape."""

COLOUR = "#ff2d55"

_NO_DATA_GREY = 128
_SAMPLES_FOR_RANGE = 20_000
_DARKEST_UNSTRETCHED = 32
# XML parsers refuse an attribute of 10 MB. Tiles overlap, so that no seam shows when zoomed.
_TILE, _OVERLAP = 1024, 8


def chosen(curves: CurveArrays, image: Backdrop) -> Image | None:
    if image is True:
        image = curves._backdrop and curves._backdrop.restored(curves.shape)
    if image is None or image is False:
        return None
    checked = as_image(image)
    curves._check_shape(checked)
    return checked


def file_name(curves: CurveArrays) -> str:
    """The name of the curves' image file, if any, without what text formats cannot hold."""
    address = curves._backdrop and curves._backdrop.address
    return legible(address.path.name) if address else ""


def legible(name: str) -> str:
    """Without control characters, and the bytes of a file's name that are no text."""
    return re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", name)


def canvas_shape(curves: CurveArrays, image: Image | None) -> tuple[int, int]:
    """The image's shape, or failing that one that reaches the last point."""
    if shape := curves.shape or (image and image.shape):
        return shape
    right, bottom = curves.points.max(axis=0, initial=0)
    return int(bottom) + 2, int(right) + 2


def pen_width(shape: tuple[int, int]) -> float:
    """A line that shows when the whole picture is fitted to a screen, but never fills a strip."""
    return max(1.0, min(max(shape) / 1000, min(shape) / 200))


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


def embedded(image: Image) -> Iterator[tuple[int, int, int, int, bytes]]:
    """The image in tiles, each with its x, y, width, height and URL.

    A JPEG stays one, at a tenth of the size, and loses its metadata.
    """
    pixels, reach = displayed(image), _TILE + _OVERLAP
    is_jpeg = image.path is not None and image.path.suffix.lower() in (".jpg", ".jpeg")
    for y in range(0, image.shape[0], _TILE):
        for x in range(0, image.shape[1], _TILE):
            tile = np.ascontiguousarray(pixels[y : y + reach, x : x + reach])
            if is_jpeg:
                as_pillow(tile).save(file := io.BytesIO(), "JPEG", quality=90)
                url = data_url(file.getvalue(), "jpeg")
            else:
                url = data_url(_core.encode_png(tile), "png")
            yield x, y, tile.shape[1], tile.shape[0], url


def as_pillow(pixels: Array) -> PIL.Image.Image:
    from PIL.Image import fromarray

    return fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
