"""Every level line of an image."""

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._curves import Curves
from sureline._image import ChannelAxis, ImageLike, as_image


def level_lines(
    image: ImageLike,
    levels: ArrayLike | None = None,
    *,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Curves:
    """Every level line of the bilinearly interpolated image, with its `level` and `parent`.

    A line has a vertex on each side of a cell that it crosses. It is closed, or ends at the border
    or at no-data. Parents come before their children. Colour is read as luminance.

    The default `levels` lie midway between consecutive values of the image: all of them if it has
    at most 256 values, and otherwise 255 that follow their distribution.
    """
    checked = as_image(image, mask, channel_axis)
    return Curves._found_in(checked, _core.level_lines(checked, checked_levels(levels)))


def checked_levels(levels: ArrayLike | None) -> tuple[float, ...] | None:
    if levels is None:
        return None
    array = np.atleast_1d(levels)
    if array.dtype.kind not in "uif":
        raise TypeError(f"levels must be real numbers, not {array.dtype}")
    if array.ndim != 1 or not np.isfinite(array).all():
        raise ValueError("levels must be a flat sequence of finite numbers")
    return tuple(np.unique(array.astype(np.float64)).tolist())
