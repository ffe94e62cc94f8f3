"""sureline's own format: an `.npz` of plain arrays, with a version."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from sureline._arrays import Array
from sureline._checks import image_shape
from sureline._curves.affine import checked_matrix
from sureline._curves.base import CurveArrays
from sureline._curves.columns import PER_CURVE, checked
from sureline._io.atomic import PathLike, replacing

VERSION = 2
_VERSION_KEY = "sureline_format"

_REQUIRED = {"points", "offsets", *PER_CURVE} - {"salience"}
_REQUIRED_SINCE_2 = {"salience", "custom_names", "custom_is_per_point"}


class Saved(NamedTuple):
    columns: dict[str, Array]
    """The built-in columns, checked."""
    frame: dict[str, Any]
    custom: dict[str, Array]
    """The user's own columns, not yet checked."""
    kinds: dict[str, bool]
    """Whether each of the user's columns is per point."""


def save(curves: CurveArrays, path: PathLike) -> None:
    """Write everything but the image to an `.npz` file, which `Curves.load` reads back exactly."""
    with replacing(path) as file:
        dump(curves, file)


def dump(curves: CurveArrays, file: BinaryIO) -> None:
    frame: dict[str, Any] = {"shape": curves.shape, "affine": curves.affine}
    frame |= {"unit": curves._unit, "crs": curves._crs}
    frame |= {f"earlier_{name}": array for name, array in curves._earlier.items()}
    arrays: dict[str, Any] = {_VERSION_KEY: VERSION, **curves._columns()}
    # Users' names may be any text, so they are stored as data, not as names in the archive.
    custom = [arrays.pop(name) for name in curves._custom]
    arrays |= {f"custom_{index}": column for index, column in enumerate(custom)}
    arrays["custom_names"] = np.array(list(curves._custom), str)
    arrays["custom_is_per_point"] = np.array(list(curves._custom.values()), bool)
    arrays |= {name: value for name, value in frame.items() if value is not None}
    np.savez(file, **arrays, contents=list(arrays))


@contextmanager
def reading(path: PathLike) -> Iterator[Saved]:
    """What a file holds. An error in the block, too, is reported as damage to the file."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                yield _contents(archive)
        except Exception as error:  # zipfile and NumPy raise all kinds on damaged files
            reason = error if isinstance(error, _Unsupported) else f"it is damaged ({error})"
            raise ValueError(f"cannot load curves from {os.fspath(path)}: {reason}") from error


class _Unsupported(Exception):
    """A sound file that this release cannot read."""


def _contents(archive: np.lib.npyio.NpzFile[Any]) -> Saved:
    if _VERSION_KEY not in archive:
        raise _Unsupported("it was not written by Curves.save")
    if (version := int(archive[_VERSION_KEY])) > VERSION:
        raise _Unsupported(
            f"it is in format version {version}, and this release reads up to {VERSION}; "
            "install a newer sureline"
        )
    # zipfile checks a member only if it is read to the end, which a damaged header can prevent.
    if archive.zip is not None and (damaged := archive.zip.testzip()):
        raise ValueError(f"{damaged} fails its checksum")
    # The archive's own directory has no checksum, so the list of arrays is stored too.
    names = {*archive["contents"].tolist(), *_REQUIRED} - {_VERSION_KEY}
    names |= _REQUIRED_SINCE_2 if version >= 2 else set()
    if missing := names - set(archive):
        raise ValueError(f"it lacks {', '.join(sorted(missing))}")
    arrays = {name: archive[name] for name in names}
    shape, affine = arrays.pop("shape", None), arrays.pop("affine", None)
    frame: dict[str, Any] = {
        "_earlier": _earlier(arrays),
        **{f"_{name}": str(arrays.pop(name)) for name in ("unit", "crs") if name in arrays},
        "shape": None if shape is None else image_shape(tuple(shape)),
        "affine": None if affine is None else checked_matrix(affine.astype(np.float64)),
    }
    titles, is_per_point = (
        arrays.pop(name, np.empty(0)).tolist() for name in ("custom_names", "custom_is_per_point")
    )
    kinds = dict(zip(titles, map(bool, is_per_point), strict=True))
    custom = {title: arrays.pop(f"custom_{index}") for index, title in enumerate(titles)}
    return Saved(checked(arrays.pop("points"), arrays.pop("offsets"), arrays), frame, custom, kinds)


def _earlier(arrays: dict[str, Array]) -> dict[str, Array]:
    """Takes out what the curves were before a selection or a transform."""
    earlier = {}
    for name, like, dtype in ("index", "closed", np.int64), ("points", "points", np.float64):
        if (array := arrays.pop(f"earlier_{name}", None)) is not None:
            if array.shape != arrays[like].shape or not np.isfinite(array).all():
                raise ValueError(f"earlier_{name} does not match {like}")
            earlier[name] = np.ascontiguousarray(array, dtype)
    return earlier
