"""Turning what users pass in into checked pixels that the core can borrow."""

import sys
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import Array, Bools
from sureline._checks import image_size, whole_number
from sureline._io.fill_values import without_fill_values
from sureline._io.formats.decoded import Decoded
from sureline._io.formats.pictures import from_pillow

type ChannelAxis = int | Literal["auto"] | None

_CORE_DTYPES = np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32), np.dtype(np.float64)
_LARGEST_EXACT_INTEGER = 2**53


class Pixels(NamedTuple):
    values: Array
    valid: Bools | None
    present: Bools | None
    """Where each channel has data, if the channels differ in that."""


def as_decoded(source: object, channel_axis: ChannelAxis) -> Decoded:
    """An array, a Pillow image or a file's pixels, with the channels last and alpha settled."""
    pillow = sys.modules.get("PIL.Image")
    if pillow is not None and isinstance(source, pillow.Image):
        source = from_pillow(source)
    decoded = source if isinstance(source, Decoded) else Decoded(np.asanyarray(source), None)
    array, has_alpha, facts = decoded
    if array.dtype.kind not in "buif":
        found = f"an array of {array.dtype}" if array.ndim else type(source).__name__
        raise TypeError(f"an image must be a path or an array of real numbers, not {found}")
    array = array if np.ma.isMaskedArray(array) else np.asarray(array)
    # A file says where its channels are.
    array = _channels_last(array, channel_axis) if has_alpha is None else np.atleast_3d(array)
    image_size(array.shape)
    has_alpha = array.shape[2] == 4 if has_alpha is None else has_alpha
    return Decoded(array, has_alpha and channel_axis in ("auto", None), facts)


def checked_pixels(decoded: Decoded, mask: ArrayLike | None, *, copy: bool) -> Pixels:
    """The result of `as_decoded`, never changed. Without `copy`, its memory is shared if it can.

    Channels that lie in planes stay so, until `interleaved` is called.
    """
    array = decoded.pixels
    pixels = _in_core_dtype(np.asarray(array))
    if copy and np.may_share_memory(pixels, array):
        pixels = pixels.copy("K")
    present = np.isfinite(pixels) if pixels.dtype.kind == "f" else None
    if (hidden := getattr(array, "mask", None)) is not None and np.any(hidden):
        present = ~hidden if present is None else present & ~hidden
    present, with_data = without_fill_values(pixels, present), None
    if present is not None and not present.all():
        # NumPy is slow to reduce along a short last axis.
        with_data = np.ascontiguousarray(reduce(np.logical_and, np.moveaxis(present, 2, 0)))
    valid = valid_pixels(pixels.shape[:2], mask, with_data)
    if decoded.has_alpha:
        return Pixels(_without_alpha(pixels, valid), valid, None)
    if present is None or with_data is None or pixels.shape[2] == 1:
        return Pixels(pixels, valid, None)
    if np.count_nonzero(present) == np.count_nonzero(with_data) * pixels.shape[2]:
        return Pixels(pixels, valid, None)
    return Pixels(pixels, valid, present if mask is None else present & (np.atleast_3d(mask) != 0))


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
    if pixels.shape[2] > 1 and pixels.strides[2] > pixels.strides[0] > 0:
        planes = np.require(pixels.transpose(2, 0, 1), dtype, ["C_CONTIGUOUS", "ALIGNED"])
        return planes.transpose(1, 2, 0)
    return np.require(pixels, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def interleaved(pixels: Array) -> Array:
    """Checked pixels in the order that the core reads. NumPy is several times slower at this."""
    if pixels.flags.c_contiguous:
        return pixels
    result, bits = np.empty(pixels.shape, pixels.dtype), f"u{pixels.itemsize}"
    planes = np.ascontiguousarray(pixels.transpose(2, 0, 1))
    _core.interleave_into(planes.view(bits), result.view(bits))
    return result


def checked_mask(shape: tuple[int, ...], mask: ArrayLike) -> Array:
    mask = np.asarray(mask)
    if mask.dtype.kind not in "bui":
        raise TypeError(f"mask must be boolean, True where pixels are valid, not {mask.dtype}")
    if mask.shape != shape:
        raise ValueError(f"mask must have the image's shape {shape}, not {mask.shape}")
    return mask


def valid_pixels(
    shape: tuple[int, ...], mask: ArrayLike | None, with_data: Bools | None
) -> Bools | None:
    if mask is None:
        return with_data
    mask = checked_mask(shape, mask)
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
