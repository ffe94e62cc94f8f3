"""Turning what users pass in into checked pixels that the core can borrow."""

import os
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sureline._arrays import Array, Bools
from sureline._checks import image_size, whole_number
from sureline._io.files import read_image
from sureline._io.fill_values import without_fill_values

ChannelAxis: TypeAlias = int | Literal["auto"] | None

_CORE_DTYPES = tuple(map(np.dtype, (np.uint8, np.uint16, np.float32, np.float64)))
_LARGEST_EXACT_INTEGER = 2**53


def checked_pixels(
    source: object, mask: ArrayLike | None, channel_axis: ChannelAxis, *, copy: bool
) -> tuple[Array, Bools | None, Path | None]:
    """The pixels of an array or a file, where they are valid, and the file that holds them.

    The source is never changed. Without `copy`, the pixels share its memory if they can.
    """
    path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
    copy = copy and path is None
    array, has_alpha = (np.asanyarray(source), None) if path is None else read_image(path)
    if has_alpha is not None:  # the file says where its channels are
        channel_axis = -1 if array.ndim == 3 else None
    elif channel_axis != "auto":  # reading the file again would not give these pixels
        path = None
    if array.dtype.kind not in "buif":
        found = f"an array of {array.dtype}" if array.ndim else type(source).__name__
        raise TypeError(f"an image must be a path or an array of real numbers, not {found}")

    pixels = _channels_last(np.asarray(array), channel_axis)
    image_size(pixels.shape)
    pixels = _in_core_dtype(pixels)
    present = np.isfinite(pixels) if pixels.dtype.kind == "f" else None
    if (hidden := getattr(array, "mask", None)) is not None and np.any(hidden):
        shown = ~_channels_last(hidden, channel_axis)
        present = shown if present is None else present & shown
    present = without_fill_values(pixels, present)
    with_data = None if present is None or present.all() else np.all(present, axis=2)
    valid = valid_pixels(pixels.shape[:2], mask, with_data)
    if pixels.shape[2] == 4 if has_alpha is None else has_alpha:
        pixels = _without_alpha(pixels, valid)
    if copy and np.may_share_memory(pixels, array):
        pixels = pixels.copy()
    return pixels, valid, path


def _channels_last(array: Array, channel_axis: ChannelAxis) -> Array:
    if array.ndim == 2 and channel_axis in ("auto", None):
        return array[..., None]
    if array.ndim == 3 and channel_axis not in ("auto", None):
        return np.moveaxis(array, whole_number("channel_axis", channel_axis, -3, 2), -1)
    if array.ndim == 3 and channel_axis == "auto" and array.shape[2] in (1, 3, 4):
        return array
    if array.ndim == 2:
        raise ValueError(f"an image of shape {array.shape} has no channels: drop channel_axis")
    raise ValueError(
        f"an image must have shape (H, W), (H, W, 3) or (H, W, 4), not {array.shape}; "
        "pass the images of a stack one by one, or give the axis of its channels as channel_axis"
    )


def _in_core_dtype(pixels: Array) -> Array:
    dtype = pixels.dtype.newbyteorder("=")
    if dtype.kind in "iu" and dtype not in _CORE_DTYPES:
        low, high = int(pixels.min()), int(pixels.max())
        if max(-low, high) > _LARGEST_EXACT_INTEGER:
            raise ValueError(
                "the image has integers beyond 2**53, which float64 would round; "
                "subtract its minimum, or convert it to float yourself"
            )
        dtype = np.min_scalar_type(high) if low >= 0 else dtype
    if dtype not in _CORE_DTYPES:
        dtype = next((d for d in _CORE_DTYPES if np.can_cast(dtype, d)), _CORE_DTYPES[-1])
    return np.require(pixels, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def valid_pixels(
    shape: tuple[int, ...], mask: ArrayLike | None, with_data: Bools | None
) -> Bools | None:
    if mask is None:
        return with_data
    mask = np.asarray(mask)
    if mask.dtype.kind not in "bui":
        raise TypeError(f"mask must be boolean, True where pixels are valid, not {mask.dtype}")
    if mask.shape != shape:
        raise ValueError(f"mask must have the image's shape {shape}, not {mask.shape}")
    valid = np.ascontiguousarray(mask != 0 if with_data is None else (mask != 0) & with_data)
    return None if valid.all() else valid


def _without_alpha(pixels: Array, valid: Bools | None) -> Array:
    """Lay the image over black or white, whichever is further from its visible colours."""
    known = pixels.reshape(-1, pixels.shape[2]) if valid is None else pixels[valid]
    if not known.size or known[:, -1].min() == known[:, -1].max():
        return np.ascontiguousarray(pixels[..., :-1])
    alpha = known[:, -1] - min(float(known[:, -1].min()), 0.0)
    white = float(known.max())
    brightness = np.average(known[:, :-1].mean(axis=1), weights=alpha)
    background = white if brightness < white / 2 else 0.0
    with np.errstate(invalid="ignore"):  # no-data pixels may be infinite
        opacity = pixels[..., -1:].astype(np.float64) / alpha.max()
        return np.ascontiguousarray(opacity * pixels[..., :-1] + (1 - opacity) * background)
