"""Joining the columns of several results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sureline._arrays import Array, offsets_of
from sureline._curves.base import CurveArrays
from sureline._curves.columns import PER_CURVE, PER_POINT, blank
from sureline._io.image import Image


def concatenated(parts: Sequence[CurveArrays]) -> tuple[dict[str, Array], dict[str, Any]]:
    """The columns and the frame of one or more results laid end to end."""
    frame = _shared_frame(parts)
    names = ["points", *PER_CURVE]
    names += [name for name in PER_POINT if any(name in part._columns() for part in parts)]
    columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    columns["offsets"] = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))

    counts = np.array([len(part) for part in parts])
    lowest = np.array([part.source.min(initial=0) for part in parts])
    spans = np.array([part.source.max(initial=-1) + 1 for part in parts]) - lowest
    columns["source"] += np.repeat(offsets_of(spans)[:-1] - lowest, counts)
    columns["parent"] += np.repeat(offsets_of(counts)[:-1], counts) * (columns["parent"] >= 0)

    kinds = {}
    for name in dict.fromkeys(name for part in parts for name in part._custom):
        columns[name], kinds[name] = _custom_column(name, parts)
    return columns, frame | {"_custom": kinds}


def _custom_column(name: str, parts: Sequence[CurveArrays]) -> tuple[Array, bool]:
    """The joined column, and whether it is per point."""
    holders = [part for part in parts if name in part._custom]
    # With as many points as curves, as in an empty result, a column may be of either kind.
    decisive = [part for part in holders if len(part) != len(part.points)] or holders[:1]
    is_per_point = decisive[0]._custom[name]
    if any(part._custom[name] != is_per_point for part in decisive):
        raise ValueError(f"{name} is per curve in some of the curves, and per point in others")
    given = [getattr(part, name) for part in [part for part in holders if len(part)] or holders[:1]]
    if len({column.dtype.kind == "U" for column in given}) > 1:
        raise ValueError(f"{name} is text in some of the curves, and numbers in others")
    pieces = [
        getattr(part, name)
        if name in part._custom
        else blank(given[0], len(part.points) if is_per_point else len(part))
        for part in parts
        if len(part)
    ]
    return np.concatenate(pieces or given), is_per_point


def _shared_frame(parts: Sequence[CurveArrays]) -> dict[str, Any]:
    shapes = sorted({part.shape for part in parts if part.shape is not None})
    if len(shapes) > 1:
        raise ValueError(f"cannot join curves from images of shapes {shapes[0]} and {shapes[1]}")
    affines = [None if part.affine is None else part.affine.tolist() for part in parts]
    if any(affine != affines[0] for affine in affines):
        raise ValueError("cannot join curves in different coordinates: transform them alike")
    backdrops = [part._backdrop for part in parts if part._backdrop is not None]
    is_one_image = backdrops and all(_look_alike(backdrops[0], each) for each in backdrops[1:])
    return {
        "shape": shapes[0] if shapes else None,
        "affine": parts[0].affine,
        "_backdrop": backdrops[0] if is_one_image else None,
    }


def _look_alike(first: Image | Path, second: Image | Path) -> bool:
    if not (isinstance(first, Image) and isinstance(second, Image)):
        return first == second
    is_same_memory = first.pixels.__array_interface__ == second.pixels.__array_interface__
    return is_same_memory or np.array_equal(first.pixels, second.pixels, equal_nan=True)
