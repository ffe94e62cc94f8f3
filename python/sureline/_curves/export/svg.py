"""SVG drawings."""

from types import EllipsisType

import numpy as np

from sureline import _core
from sureline._checks import positive_number
from sureline._curves.base import CurveArrays
from sureline._curves.export import backdrop
from sureline._curves.export.backdrop import Backdrop
from sureline._io.atomic import PathLike, write_or_return

_INK = "#000"
_TOLERANCE = 0.3


def to_svg(
    curves: CurveArrays,
    path: PathLike | None = None,
    *,
    image: Backdrop | EllipsisType = ...,
    color: str | None = None,
    width: float | None = None,
    fill: bool = False,
    tolerance: float = _TOLERANCE,
) -> str | None:
    """Write an SVG of the curves over their image, or return its text if there is no `path`.

    `image` is False for the curves alone, or another image to draw them over. `width` is that of
    the line, in pixels. A region and its holes are one path, whose id is `curve-INDEX`.

    `fill=True` makes a compact drawing instead, black and with no image unless told otherwise.
    Regions are filled round their holes, with Béziers within `tolerance` pixels of the curves.
    """
    return write_or_return(path, encoded(curves, image, color, width, fill, tolerance))


def encoded(
    curves: CurveArrays,
    image: Backdrop | EllipsisType = ...,
    color: str | None = None,
    width: float | None = None,
    fill: bool = False,
    tolerance: float = _TOLERANCE,
) -> list[bytes]:
    from html import escape

    curves = curves._in_pixels()
    shown = backdrop.chosen(curves, not fill if image is ... else image)
    bottom, right = shape = backdrop.canvas_shape(curves, shown)
    left = top = 0
    if shown is None and curves.shape is None:
        left, top = np.floor(curves.points.min(axis=0, initial=0)).astype(int)
    width = backdrop.pen_width(shape) if width is None else positive_number("width", width)
    size = f'width="{right - left}" height="{bottom - top}"'

    links = "" if shown is None else ' xmlns:xlink="http://www.w3.org/1999/xlink"'
    chunks = [
        f'<svg class="sureline" xmlns="http://www.w3.org/2000/svg"{links} {size}'
        f' viewBox="{left} {top} {right - left} {bottom - top}">\n'.encode()
    ]
    if name := backdrop.file_name(curves):
        chunks.append(f"<title>{escape(name)}</title>\n".encode())
    for x, y, columns, rows, url in () if shown is None else backdrop.embedded(shown):
        box = f'x="{x}" y="{y}" width="{columns}" height="{rows}"'
        chunks += [f'<image {box} style="image-rendering:pixelated" xlink:href="'.encode(), url]
        chunks.append(b'"/>\n')
    ink = escape(color or (_INK if fill else backdrop.COLOUR))
    if fill:
        style = f'transform="scale(.1)" fill="{ink}" color="{ink}" stroke-width="{10 * width:g}"'
        paths = _core.filled_svg_paths(curves, positive_number("tolerance", tolerance))
    else:
        style = f'fill="none" fill-rule="evenodd" stroke="{ink}" stroke-width="{width:g}"'
        style += ' stroke-linecap="round" stroke-linejoin="round"'
        paths = _core.svg_paths(curves)
    return [*chunks, f"<g {style}>\n".encode(), *paths, b"</g>\n</svg>\n"]
