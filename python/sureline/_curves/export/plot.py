"""Drawing with matplotlib."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sureline._arrays import Floats
from sureline._checks import one_of
from sureline._curves.affine import determinant, is_affine, mapped_points, weights_of
from sureline._curves.base import CurveArrays
from sureline._curves.export import backdrop
from sureline._curves.export.backdrop import Backdrop
from sureline._curves.export.extras import needing
from sureline._curves.table import table
from sureline._io.image import Image

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# An alias is not evaluated when a signature is read, so matplotlib need not be imported.
type _Axes = Axes

# A warped image is thinned to this many pixels a side, since each is drawn as a polygon.
_MESH_SIDE = 1000


def plot(
    curves: CurveArrays,
    ax: _Axes | None = None,
    *,
    image: Backdrop = True,
    color_by: str | ArrayLike | None = None,
    **style: Any,
) -> _Axes:
    """Draw the curves over their image, in their own coordinates, and return the axes.

    `image` is False for the curves alone, or another image to draw them over. `color_by` is a
    column of `table()`, or one value per curve; each distinct text gets a colour. `style` goes to
    matplotlib's `LineCollection`.

    Axes that already hold an image or curves keep their limits, and get no second image by default.
    """
    with needing("plot"):
        from matplotlib.cbook import normalize_kwargs
        from matplotlib.collections import LineCollection

    style = {"linewidth": 0.8} | normalize_kwargs(style, LineCollection)
    if color_by is not None:
        style["array"] = _values(curves, color_by)
    elif not {"color", "colors", "edgecolor"} & style.keys():
        style["color"] = backdrop.COLOUR
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    is_blank = not ax.has_data()
    _draw_backdrop(ax, curves, False if image is True and ax.images else image, is_blank)
    lines = [curves.points[start:stop] for start, stop in pairwise(curves.offsets.tolist())]
    ax.add_collection(LineCollection(lines, **style), autolim=curves.shape is None)
    ax.autoscale_view()
    return ax


def _values(curves: CurveArrays, color_by: str | ArrayLike) -> ArrayLike:
    if isinstance(color_by, str):
        columns = table(curves)
        one_of("color_by", color_by, tuple(columns))
        color_by = columns[color_by]
    if np.shape(color_by) != (len(curves),):
        raise ValueError(f"color_by must have one value per curve, {len(curves)} in all")
    is_text = np.asarray(color_by).dtype.kind == "U"
    return np.unique(np.asarray(color_by), return_inverse=True)[1] if is_text else color_by


def _draw_backdrop(ax: Axes, curves: CurveArrays, image: Backdrop, set_limits: bool) -> None:
    from matplotlib.transforms import Affine2D, Bbox

    if curves.affine is not None and not is_affine(curves.affine):
        _draw_warped(ax, curves.affine, backdrop.chosen(curves, image))
        if set_limits:
            ax.update_datalim(curves.points)
            ax.set_aspect("equal")
            ax.yaxis.set_inverted(determinant(curves.affine) > 0)
        return
    to_curves = Affine2D(None if curves.affine is None else curves.affine.copy())
    if shown := backdrop.chosen(curves, image):
        pixels, placed = backdrop.displayed(shown), to_curves + ax.transData
        ax.imshow(pixels, "gray", vmin=0, vmax=255, origin="upper", transform=placed)
    if not set_limits:
        return
    if shape := curves.shape or (shown and shown.shape):
        corners = Bbox.from_bounds(-0.5, -0.5, shape[1], shape[0]).corners()
        x, y = to_curves.transform(corners).T
        ax.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    ax.set_aspect("equal")
    # Rows run downwards, and a map's y upwards: either way the image is not mirrored.
    ax.yaxis.set_inverted(determinant(curves.affine) > 0)


def _draw_warped(ax: Axes, homography: Floats, image: Image | None) -> None:
    """As a mesh of the pixels' corners, unless the image reaches the horizon."""
    if image is None:
        return
    step = max(image.shape) // _MESH_SIDE + 1
    y, x = (np.append(np.arange(0, side, step), side) - 0.5 for side in image.shape)
    corners = np.stack(np.meshgrid(x, y), axis=2)
    if (weights_of(corners.reshape(-1, 2), homography) > 0).all():
        mesh = mapped_points(corners.reshape(-1, 2), homography).reshape(corners.shape)
        colours = backdrop.displayed(image)[::step, ::step] * np.full(3, 1 / 255)
        ax.pcolormesh(mesh[..., 0], mesh[..., 1], colours, rasterized=True)
