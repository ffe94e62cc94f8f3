"""SVG drawings."""

from __future__ import annotations

import numpy as np

from sureline import _core
from sureline._checks import positive_number
from sureline._curves.base import CurveArrays
from sureline._curves.export import backdrop
from sureline._curves.export.backdrop import Backdrop
from sureline._io.atomic import PathLike, write_or_return

SIGNATURE = b'<svg class="sureline"'


def to_svg(
    curves: CurveArrays,
    path: PathLike | None = None,
    *,
    image: Backdrop = True,
    color: str = backdrop.COLOUR,
    width: float | None = None,
) -> str | None:
    """Write an SVG of the curves over their image, or return its text if there is no `path`.

    `image` is False for the curves alone, or another image to draw them over. `width` is that of
    the line, in pixels. A region and its holes are one path, whose id is `curve-INDEX`.
    """
    from html import escape

    curves = curves._in_pixels()
    shown = backdrop.chosen(curves, image)
    bottom, right = shape = backdrop.canvas_shape(curves, shown)
    left = top = 0
    if shown is None and curves.shape is None:
        left, top = np.floor(curves.points.min(axis=0, initial=0)).astype(int)
    width = backdrop.pen_width(shape) if width is None else positive_number("width", width)
    size = f'width="{right - left}" height="{bottom - top}"'

    opening = (
        ' xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
        f' {size} viewBox="{left} {top} {right - left} {bottom - top}">\n'
    )
    chunks = [SIGNATURE, opening.encode()]
    if name := backdrop.file_name(curves):
        chunks.append(f"<title>{escape(name)}</title>\n".encode())
    if shown is not None:
        tag = f'<image {size} style="image-rendering:pixelated" xlink:href="'
        chunks += [tag.encode(), backdrop.embedded(shown), b'"/>\n']
    group = (
        f'<g fill="none" fill-rule="evenodd" stroke="{escape(color)}" stroke-width="{width:g}"'
        ' stroke-linecap="round" stroke-linejoin="round">\n'
    )
    chunks += [group.encode(), *_core.svg_paths(curves), b"</g>\n</svg>\n"]
    return write_or_return(path, chunks)
