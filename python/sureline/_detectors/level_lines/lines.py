"""Every level line of an image."""

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._checks import whole_number
from sureline._curves.curves import Curves
from sureline._detectors.call import steadily
from sureline._detectors.guard import guarded
from sureline._io.image import Image, ImageLike, as_image
from sureline._io.memory import fits
from sureline._io.pixels import ChannelAxis

# With its share of its line, where all are as short as can be.
_BYTES_A_POINT = 64


def level_lines(
    image: ImageLike,
    levels: ArrayLike | None = None,
    *,
    max_levels: int = 255,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Curves:
    """Every level line of the bilinearly interpolated image, with its `level` and `parent`.

    A line has a vertex on each side of a cell that it crosses. It is closed, or ends at the border
    or at no-data. Parents come before their children. Colour is read as luminance.

    The default `levels` lie midway between consecutive values of the image: all of them if that
    makes no more than `max_levels`, and otherwise so many that follow the values' distribution.
    """
    choice = level_choice(levels, max_levels)
    return steadily(lambda *given: _traced(as_image(*given), choice), image, mask, channel_axis)


def _traced(image: Image, choice: tuple[float, ...] | int) -> Curves:
    levels = choice if isinstance(choice, int) else len(choice)
    points = 2 * image.shape[0] * image.shape[1] * levels
    if not fits(points * _BYTES_A_POINT):
        points = guarded(lambda: _core.crossings(image, choice), image)
    found = guarded(lambda: _core.level_lines(image, choice), image, points * _BYTES_A_POINT)
    return Curves._found_in(image, found)


def level_choice(levels: ArrayLike | None, max_levels: int) -> tuple[float, ...] | int:
    """As the core takes it: the levels, or the most that it may choose."""
    most = whole_number("max_levels", max_levels, 1, _core.MAX_LEVELS)
    given = checked_levels(levels)
    return most if given is None else given


def checked_levels(levels: ArrayLike | None) -> tuple[float, ...] | None:
    if levels is None:
        return None
    array = np.atleast_1d(levels)
    if array.dtype.kind not in "uif":
        raise TypeError(f"levels must be real numbers, not {array.dtype}")
    if array.ndim != 1 or not np.isfinite(array).all():
        raise ValueError("levels must be a flat sequence of finite numbers")
    return tuple(np.unique(array.astype(np.float64)).tolist())
