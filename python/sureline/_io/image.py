"""The image that every stage of a pipeline shares."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import Array, Bools, read_only
from sureline._io.pixels import ChannelAxis, checked_pixels, valid_pixels


class Image:
    """Checked, immutable pixels, accepted wherever an array or a path is.

    `Image(source)` reads a file or copies an array, so later changes to the array do not reach it.
    `mask` and `channel_axis` are as for a detector. Your own detectors and steps are given one.

    It keeps what detectors and steps work out from it, so several run faster on one `Image`.
    """

    pixels: Array
    """Read-only `(H, W, channels)` without alpha, as uint8, uint16, float32 or float64."""
    valid: Bools | None
    """Read-only `(H, W)`, False where there is no data; None when every pixel has some."""
    path: Path | None
    """The file that the pixels were read from."""

    def __init__(
        self,
        source: ImageLike,
        *,
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> None:
        if isinstance(source, Image):  # which may have borrowed its pixels
            valid = valid_pixels(source.shape, mask, source.valid)
            self._fill(source.pixels.copy(), valid, source.path)
        else:
            self._fill(*checked_pixels(source, mask, channel_axis, copy=True))

    @classmethod
    def _borrowing(cls, pixels: Array, valid: Bools | None, path: Path | None = None) -> Self:
        """Wrap arrays that the core can read, unchecked and uncopied."""
        image = cls.__new__(cls)
        image._fill(pixels, valid, path)
        return image

    def _fill(self, pixels: Array, valid: Bools | None, path: Path | None) -> None:
        """Every image is made here."""
        valid = None if valid is None else read_only(valid)
        vars(self).update(pixels=read_only(pixels), valid=valid, path=path)

    @cached_property
    def _prepared(self) -> _core.Prepared:
        """Where the core keeps the planes, pyramids and gradients that it makes of these pixels."""
        return _core.Prepared()

    def _detached(self) -> Self:
        """The same pixels without anything computed from them, for a result to keep."""
        return self._borrowing(self.pixels, self.valid, self.path)

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width."""
        return self.pixels.shape[0], self.pixels.shape[1]

    def masked_array(self) -> np.ma.MaskedArray[Any, Any]:
        """The pixels, read-only and masked where there is no data. `(H, W)` if they are grey."""
        hidden = np.zeros(self.shape, bool) if self.valid is None else ~self.valid
        mask = np.broadcast_to(hidden[..., None], self.pixels.shape)
        channels = 0 if self.pixels.shape[2] == 1 else slice(None)
        return np.ma.MaskedArray(self.pixels[..., channels], mask[..., channels])

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        # NumPy would otherwise wrap the image in an array of objects, and fail obscurely later.
        raise TypeError("an Image is not an array: use its masked_array() or its pixels")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Image is immutable: cannot set {name}")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"Image is immutable: cannot delete {name}")

    def __getstate__(self) -> tuple[Array, Bools | None, Path | None]:
        return self.pixels, self.valid, self.path

    def __setstate__(self, state: tuple[Array, Bools | None, Path | None]) -> None:
        pixels, valid, path = state
        # A buffer that came over a network may start at any address.
        self._fill(np.require(pixels, requirements=["C_CONTIGUOUS", "ALIGNED"]), valid, path)

    def __repr__(self) -> str:
        return f"<Image: {' x '.join(map(str, self.pixels.shape))}, {self.pixels.dtype}>"


ImageLike: TypeAlias = ArrayLike | str | os.PathLike[str] | Image


def as_image(
    source: ImageLike, mask: ArrayLike | None = None, channel_axis: ChannelAxis = "auto"
) -> Image:
    """An image for the length of one call, which borrows an array's memory if it can.

    An `Image` with no further mask is returned itself, so that all stages share it.
    """
    if not isinstance(source, Image):
        return Image._borrowing(*checked_pixels(source, mask, channel_axis, copy=False))
    if mask is None:
        return source
    valid = valid_pixels(source.shape, mask, source.valid)
    return Image._borrowing(source.pixels, valid, source.path)
