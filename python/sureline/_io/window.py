"""Cutting an image down to the part that has data, so that the rest costs no time."""

import os
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sureline._arrays import Array
from sureline._io.image import Image, ImageLike, as_image
from sureline._io.original import Original
from sureline._io.pixels import ChannelAxis, as_decoded, checked_mask, checked_pixels

# A window starts on a multiple of this, so that the coarse scales keep their grids.
_GRID = 64
# A larger window would not pay for its copy.
_LARGEST_SHARE = 0.5


class Window(NamedTuple):
    image: Image
    corner: tuple[int, int]
    """The x and y of its first pixel in the frame."""
    shape: tuple[int, int]
    """That of the frame."""
    original: Original


def windowed(
    source: ImageLike, mask: ArrayLike | None, channel_axis: ChannelAxis
) -> Window | Image:
    """The part of an image round its valid pixels, or all of it if that is not much more."""
    if mask is None or isinstance(source, str | os.PathLike | Image):
        whole = as_image(source, None, channel_axis)
        valid = whole.valid if mask is None else checked_mask(whole.shape, mask)
        if valid is None or (box := _box(valid)) is None:
            return as_image(whole, mask)
        part = Image._borrowing(
            np.ascontiguousarray(whole.pixels[box]),
            None if whole.valid is None else np.ascontiguousarray(whole.valid[box]),
        )
        part, shape = as_image(part, None if mask is None else valid[box]), whole.shape
        if whole.path is not None:
            return Window(part, (box[1].start, box[0].start), shape, Original.of(whole))
    else:
        # An array is cut before it is checked or converted, which would read all of it.
        decoded = as_decoded(source, channel_axis)
        shape = decoded.pixels.shape[0], decoded.pixels.shape[1]
        box = _box(valid := checked_mask(shape, mask))
        cut = decoded._replace(pixels=decoded.pixels[box or ...])
        pixels = checked_pixels(cut, valid[box or ...], copy=False)
        part = Image._borrowing(pixels.values, pixels.valid, _present=pixels.present)
        if box is None:
            return part
    return Window(part, (box[1].start, box[0].start), shape, Original.of(part)._replace(window=box))


def _box(valid: Array) -> tuple[slice, slice] | None:
    if not len(rows := np.flatnonzero(valid.any(axis=1))):
        return None
    down = _span(rows, valid.shape[0])
    across = _span(np.flatnonzero(valid[down].any(axis=0)), valid.shape[1])
    return (down, across) if valid[down, across].size <= _LARGEST_SHARE * valid.size else None


def _span(indices: Array, size: int) -> slice:
    """With a pixel to spare at each end, so that no-data is not taken for the border."""
    first, last = max(int(indices[0]) - 1, 0), int(indices[-1]) + 1
    return slice(first // _GRID * _GRID, min((last // _GRID + 1) * _GRID, size))
