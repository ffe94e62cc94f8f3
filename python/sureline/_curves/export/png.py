"""Overlays as PNG, for files and for notebooks."""

from pathlib import Path

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._checks import image_size, positive_number
from sureline._curves.base import CurveArrays
from sureline._curves.export import backdrop
from sureline._curves.export.backdrop import Backdrop
from sureline._io.atomic import PathLike, write
from sureline._io.image import Image

_NOTEBOOK_SIDE = 640


def to_png(
    curves: CurveArrays,
    path: PathLike,
    *,
    image: Backdrop = True,
    color: str = backdrop.COLOUR,
    width: float | None = None,
    scale: float = 1.0,
) -> None:
    """Write a picture of the curves over their image, `scale` times its size.

    `image` is False for a white background, or another image to draw over. `width` is that of the
    line, in pixels of the picture.
    """
    if Path(path).suffix.lower() not in ("", ".png"):
        raise ValueError(f"to_png writes a PNG, so its file must be named *.png, not {path}")
    write(path, encoded(curves, image, color, width, positive_number("scale", scale)))


def encoded(
    curves: CurveArrays,
    image: Backdrop = True,
    color: str = backdrop.COLOUR,
    width: float | None = None,
    scale: float = 1.0,
) -> list[bytes]:
    return [_overlay(curves._in_pixels(), backdrop.chosen(curves, image), color, width, scale)]


def to_html(curves: CurveArrays, caption: str | None = None) -> str:
    """A picture of bounded size, however many curves there are, above a caption."""
    from html import escape

    curves = curves._in_pixels()
    try:
        shown = backdrop.chosen(curves, True)
    except OSError, ValueError:  # the image has changed since
        shown = None
    scale = _NOTEBOOK_SIDE / max(backdrop.canvas_shape(curves, shown))
    picture = _overlay(curves, shown, backdrop.COLOUR, None, scale if scale < 1 else int(scale))
    url = backdrop.data_url(picture, "png").decode()
    caption = escape(f"{backdrop.file_name(curves)} {caption or repr(curves)}".strip())
    return f'<figure><img src="{url}" alt="curves"><figcaption>{caption}</figcaption></figure>'


def _overlay(
    curves: CurveArrays, image: Image | None, color: str, width: float | None, scale: float
) -> bytes:
    from PIL.ImageColor import getrgb

    rows, columns = backdrop.canvas_shape(curves, image)
    shape = max(1, round(rows * scale)), max(1, round(columns * scale))
    image_size(shape)
    width = backdrop.pen_width(shape) if width is None else positive_number("width", width)
    if image is None:
        pixels = np.full((*shape, 1), 255, np.uint8)
    else:
        pixels = _resized(backdrop.displayed(image), shape)
    zoom = shape[1] / columns, shape[0] / rows
    return _core.overlay_png(curves, pixels, getrgb(color)[:3], width, zoom)


def _resized(pixels: Array, shape: tuple[int, int]) -> Array:
    if pixels.shape[:2] == shape:
        return pixels
    from PIL.Image import Resampling

    picture = backdrop.as_pillow(pixels).resize(shape[::-1], Resampling.BOX)
    return np.asarray(picture).reshape(*shape, -1)
