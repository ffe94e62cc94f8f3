"""sureline's own format: an `.npz` of plain arrays, with a version."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from sureline._arrays import Array
from sureline._checks import image_shape
from sureline._curves.affine import checked_matrix
from sureline._curves.columns import PER_CURVE, checked
from sureline._io.atomic import PathLike, replacing

if TYPE_CHECKING:
    from sureline._curves.curves import Curves

VERSION = 1
_VERSION_KEY = "sureline_format"
SIGNATURE = _VERSION_KEY.encode()

_REQUIRED = {"points", "offsets", *PER_CURVE}


def save(curves: Curves, path: PathLike) -> None:
    """Write everything but the image to an `.npz` file, which `Curves.load` reads back exactly."""
    frame = {"shape": curves.shape, "affine": curves.affine}
    arrays: dict[str, Any] = {_VERSION_KEY: VERSION, **curves._columns()}
    arrays |= {name: value for name, value in frame.items() if value is not None}
    with replacing(path) as file:
        np.savez(file, **arrays, contents=list(arrays))


def load(path: PathLike) -> tuple[dict[str, Array], dict[str, Any]]:
    """The checked columns and frame of a saved `Curves`."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return _contents(archive)
        except Exception as error:  # zipfile and NumPy raise all kinds on damaged files
            reason = error if isinstance(error, _Unsupported) else f"it is damaged ({error})"
            raise ValueError(f"cannot load curves from {os.fspath(path)}: {reason}") from error


class _Unsupported(Exception):
    """A sound file that this release cannot read."""


def _contents(archive: np.lib.npyio.NpzFile[Any]) -> tuple[dict[str, Array], dict[str, Any]]:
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
    if missing := names - set(archive):
        raise ValueError(f"it lacks {', '.join(sorted(missing))}")
    arrays = {name: archive[name] for name in names}
    shape, affine = arrays.pop("shape", None), arrays.pop("affine", None)
    frame = {
        "shape": None if shape is None else image_shape(tuple(shape)),
        "affine": None if affine is None else checked_matrix(affine.astype(np.float64)),
        "_backdrop": None,
    }
    return checked(arrays.pop("points"), arrays.pop("offsets"), arrays), frame
