"""The image that every stage of a pipeline shares."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import Array, Bools, Floats, read_only
from sureline._checks import whole_number
from sureline._io.files import opened
from sureline._io.formats.decoded import Facts, Planes
from sureline._io.pixels import ChannelAxis, as_decoded, checked_pixels, interleaved, valid_pixels


class Address(NamedTuple):
    """All that it takes to read some pixels again."""

    path: Path
    plane: int | None = None
    """None for the only one."""
    channel_axis: ChannelAxis = "auto"
    channel: int | None = None


class Image:
    """Checked, immutable pixels, accepted wherever an array or a path is.

    `Image(source)` reads a file or copies an array, so later changes to the array do not reach it.
    `mask` and `channel_axis` are as for a detector. Your own detectors and steps are given one.

    It keeps what detectors and steps work out from it, so several run faster on one `Image`.
    """

    valid: Bools | None
    """Read-only `(H, W)`, False where a channel has no data; None when every pixel has."""
    position: Mapping[str, int]
    """Its place in a stack: `t`, `z` and `series` if the file names them, or else `page`."""
    _samples: Array
    """The pixels, which may still lie in planes: work on one channel never needs them mixed."""
    _address: Address | None
    _facts: Facts
    _present: Bools | None
    """Where each channel has data, if the channels differ in that."""

    def __init__(
        self,
        source: ImageLike,
        *,
        mask: ArrayLike | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> None:
        state = _made(source, mask, channel_axis, copy=True).__getstate__()
        if isinstance(source, Image):  # which may have borrowed its pixels
            state["pixels"] = source.pixels.copy()
        self._fill(**state)

    @classmethod
    def _borrowing(cls, pixels: Array, valid: Bools | None, **others: Any) -> Self:
        """Wrap arrays that the core can read, unchecked and uncopied."""
        image = cls.__new__(cls)
        image._fill(pixels, valid, **others)
        return image

    def _fill(
        self,
        pixels: Array,
        valid: Bools | None,
        position: Mapping[str, int] | None = None,
        _address: Address | None = None,
        _facts: Facts | None = None,
        _present: Bools | None = None,
    ) -> None:
        """Every image is made here."""
        vars(self).update(
            _samples=read_only(pixels),
            valid=None if valid is None else read_only(valid),
            position=dict(position or {}),
            _address=_address,
            _facts=_facts or Facts(),
            _present=_present,
        )

    def _but(self, **changes: Any) -> Self:
        """Another image, which shares nothing that was computed from this one."""
        return self._borrowing(**self.__getstate__() | changes)

    @property
    def pixels(self) -> Array:
        """Read-only `(H, W, channels)` without alpha, as uint8, uint16, float32 or float64."""
        if not self._samples.flags.c_contiguous:
            vars(self)["_samples"] = read_only(interleaved(self._samples))
        return self._samples

    @cached_property
    def _prepared(self) -> _core.Prepared:
        """Where the core keeps the planes, pyramids and gradients that it makes of these pixels."""
        return _core.Prepared()

    @cached_property
    def _checksum(self) -> int:
        """Of the pixels as they were when first asked for."""
        return checksum(self.pixels)

    def _detached(self) -> Self:
        """The same pixels without anything computed from them, for a result to keep."""
        known, image = self._checksum, self._but()
        vars(image)["_checksum"] = known
        return image

    @property
    def path(self) -> Path | None:
        """The file that the pixels were read from."""
        return None if self._address is None else self._address.path

    @property
    def affine(self) -> Floats | None:
        """The 3×3 map from pixel centres to physical or map coordinates, if the file gives one."""
        return None if self._facts.affine is None else read_only(self._facts.affine)

    @property
    def unit(self) -> str | None:
        """The unit of those coordinates, such as `"µm"`, `"m"` or `"degree"`."""
        return self._facts.unit

    @property
    def crs(self) -> str | None:
        """A map's coordinate system, as `"EPSG:32633"`, or as WKT if it has no such name."""
        return self._facts.crs

    @property
    def channel_names(self) -> tuple[str, ...]:
        """A distinct name for each channel: the file's, or else its index as text."""
        count, given = self._samples.shape[2], self._facts.channel_names
        given = given if len(given) == count else ("",) * count
        names = [name or str(index) for index, name in enumerate(given)]
        if len(set(names)) < count:
            return tuple(f"{name}_{index}" for index, name in enumerate(names))
        return tuple(names)

    def channel(self, key: int | str) -> Self:
        """One channel, by its index or its name, with its own no-data and this image's units."""
        names = self.channel_names
        if isinstance(key, str) and key not in names:
            raise ValueError(f"there is no channel {key!r}, only {', '.join(map(repr, names))}")
        index = names.index(key) if isinstance(key, str) else key
        index = whole_number("channel", index, -len(names), len(names) - 1) % len(names)
        if len(names) == 1:
            return self
        own = None if self._present is None else self._present[..., index]
        return self._but(
            pixels=np.ascontiguousarray(self._samples[..., index : index + 1]),
            valid=self.valid if own is None else valid_pixels(self.shape, own, None),
            _address=self._address and self._address._replace(channel=index),
            _facts=self._facts._replace(channel_names=(names[index],)),
            _present=None,
        )

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width."""
        return self._samples.shape[0], self._samples.shape[1]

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

    def __getstate__(self) -> dict[str, Any]:
        names = "valid", "position", "_address", "_facts", "_present"
        return {"pixels": self._samples} | {name: getattr(self, name) for name in names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A buffer that came over a network may start at any address.
        pixels = np.require(state["pixels"], requirements=["C_CONTIGUOUS", "ALIGNED"])
        self._fill(**state | {"pixels": pixels})

    def __repr__(self) -> str:
        return f"<Image: {' x '.join(map(str, self._samples.shape))}, {self._samples.dtype}>"


type ImageLike = ArrayLike | str | os.PathLike[str] | Image


def checksum(pixels: Array) -> int:
    return _core.checksum(pixels.reshape(-1).view(np.uint8))


def as_image(
    source: ImageLike, mask: ArrayLike | None = None, channel_axis: ChannelAxis = "auto"
) -> Image:
    """An image for the length of one call, which borrows an array's memory if it can.

    An `Image` with no further mask is returned itself, so that all stages share it.
    """
    return _made(source, mask, channel_axis, copy=False)


def _made(source: object, mask: ArrayLike | None, channel_axis: ChannelAxis, copy: bool) -> Image:
    if isinstance(source, str | os.PathLike):
        source = read_at(Address(Path(source).absolute(), None, channel_axis))
    if not isinstance(source, Image):
        pixels, valid, present = checked_pixels(as_decoded(source, channel_axis), mask, copy=copy)
        return Image._borrowing(pixels, valid, _present=present)
    if mask is None:
        return source
    valid, present = valid_pixels(source.shape, mask, source.valid), source._present
    present = None if present is None else present & (np.atleast_3d(mask) != 0)
    return source._but(valid=valid, _present=present)


def read_at(address: Address) -> Image:
    with opened(address.path) as planes:
        return plane_of(planes, address)


def plane_of(planes: Planes, address: Address) -> Image:
    """An image from the file that `address` names, which is open."""
    count, index = len(planes.positions), address.plane or 0
    if address.plane is None and count > 1:
        raise ValueError(
            f"cannot read {address.path}: it has {count} {planes.noun}; "
            "read_stack gives them one by one, for example to detect_many"
        )
    if index >= count:
        raise ValueError(f"{address.path} has changed: it no longer has a plane {index}")
    decoded = as_decoded(planes.decode(index), address.channel_axis)
    pixels, valid, present = checked_pixels(decoded, None, copy=False)
    image = Image._borrowing(
        pixels,
        valid,
        position=planes.positions[index],
        _address=address._replace(channel=None),
        _facts=decoded.facts,
        _present=present,
    )
    return image if address.channel is None else image.channel(address.channel)
