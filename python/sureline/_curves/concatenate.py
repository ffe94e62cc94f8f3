"""Joining the columns of several results."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sureline._arrays import Array, offsets_of
from sureline._curves.base import CurveArrays
from sureline._curves.columns import PER_CURVE, PER_POINT, blank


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
    if frame["affine"] is not None:
        frame["_earlier"] = {"points": np.concatenate([part._in_pixels().points for part in parts])}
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
    systems = [
        (None if part.affine is None else part.affine.tolist(), part._unit, part._crs)
        for part in parts
    ]
    if any(system != systems[0] for system in systems):
        raise ValueError("cannot join curves in different coordinates: transform them alike")
    backdrops = [part._backdrop for part in parts if part._backdrop is not None]
    is_one_image = len({backdrop.checksum for backdrop in backdrops}) == 1
    return parts[0]._frame() | {
        "shape": shapes[0] if shapes else None,
        "_backdrop": backdrops[0] if is_one_image else None,
    }
