"""The arrays that `Curves` is made of: their types, defaults and invariants."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from sureline._arrays import Array, Bools, Ints

PER_CURVE: dict[str, type[np.generic]] = {
    "closed": np.bool_,
    "log10_nfa": np.float64,
    "level": np.float64,
    "source": np.int64,
    "parent": np.int64,
    "truncated": np.bool_,
}
PER_POINT: dict[str, type[np.generic]] = {
    "contrast": np.float64,
    "blur": np.float64,
    "position_error": np.float64,
}


def completed(columns: Mapping[str, Array | None]) -> dict[str, Array]:
    """`columns`, with a default for each that is missing. Constants take no memory."""
    given = {name: column for name, column in columns.items() if column is not None}
    curves, points = len(given["closed"]), len(given["points"])
    if "source" not in given:
        given["source"] = np.arange(curves, dtype=np.int64)
    for name, dtype in (PER_CURVE | PER_POINT).items():
        if name not in given:
            default = {"parent": -1, "truncated": False}.get(name, np.nan)
            size = curves if name in PER_CURVE else points
            given[name] = np.ndarray(size, dtype, np.array(default, dtype), strides=(0,))
    return given


def checked(
    points: ArrayLike, offsets: ArrayLike, attributes: Mapping[str, ArrayLike]
) -> dict[str, Array]:
    """Copies of a user's arrays, if they make valid curves."""
    points = np.array(points, np.float64, order="C")
    points = points if points.size else points.reshape(0, 2)
    if points.ndim != 2 or points.shape[1] != 2 or not np.isfinite(points).all():
        raise ValueError(f"points must be finite and of shape (N, 2); theirs is {points.shape}")
    offsets = _converted("offsets", offsets, np.int64)
    if offsets[:1].tolist() != [0] or offsets[-1] != len(points) or (np.diff(offsets) < 1).any():
        raise ValueError(f"offsets must rise from 0 to the number of points, {len(points)}")

    ends_meet = (points[offsets[:-1]] == points[offsets[1:] - 1]).all(axis=1)
    columns = {"points": points, "offsets": offsets, "closed": ends_meet & (np.diff(offsets) > 1)}
    dtypes = PER_CURVE | PER_POINT
    for name, values in attributes.items():
        if name not in dtypes:
            raise TypeError(f"curves have no attribute {name!r}, only {', '.join(dtypes)}")
        columns[name] = _converted(name, values, dtypes[name])
        each, size = ("curve", len(offsets) - 1) if name in PER_CURVE else ("point", len(points))
        if len(columns[name]) != size:
            raise ValueError(f"{name} must have one value per {each}, {size} in all")
    if (columns["closed"] & ~ends_meet).any():
        raise ValueError("a closed curve must repeat its first point")
    if "parent" in columns:
        _check_forest(columns["parent"])
    return columns


def _converted(name: str, values: ArrayLike, dtype: type[np.generic]) -> Array:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and not np.can_cast(array.dtype, dtype, "same_kind")):
        raise ValueError(f"{name} must be a 1-D array of {np.dtype(dtype)}")
    return array.astype(dtype)


def _check_forest(parent: Ints) -> None:
    if ((parent < -1) | (parent >= len(parent))).any():
        raise ValueError("parent must hold indices of curves, or -1")
    if (_nearest_marked_ancestor(parent, np.zeros(len(parent), bool)) != -1).any():
        raise ValueError("parent must not make a curve its own ancestor")


def parents_among(parent: Ints, origin: Ints, can_enclose: Bools) -> Ints:
    """The parents of curves made from the curves `origin`, as indices among themselves."""
    successor = np.full(len(parent) + 1, -1, np.int64)
    successor[origin[can_enclose]] = np.flatnonzero(can_enclose)
    return successor[_nearest_marked_ancestor(parent, successor[:-1] >= 0)[origin]]


def _nearest_marked_ancestor(parent: Ints, marked: Bools) -> Ints:
    """Found by pointer doubling, so that a deep tree takes log(depth) passes."""
    ancestor, stops = parent.copy(), np.append(marked, True)
    climbing = np.arange(len(parent))
    for _ in range(len(parent).bit_length()):
        climbing = climbing[~stops[ancestor[climbing]]]
        ancestor[climbing] = ancestor[ancestor[climbing]]
    return ancestor
