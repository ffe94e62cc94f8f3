"""The arrays that `Curves` is made of: their types, defaults and invariants."""

from collections.abc import Mapping
from types import SimpleNamespace

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import Array, Bools, Ints

PER_CURVE: dict[str, type[np.generic]] = {
    "closed": np.bool_,
    "log10_nfa": np.float64,
    "salience": np.float64,
    "level": np.float64,
    "source": np.int64,
    "parent": np.int64,
    "truncated": np.bool_,
}
ESTIMATES = ("contrast", "blur", "position_error")
PER_POINT: dict[str, type[np.generic]] = dict.fromkeys(
    (*ESTIMATES, "_sample_error", "_shared_error"), np.float64
)
"""The last two are for `fit`, and appear in no table."""
_CUSTOM_DTYPES = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64, "U": np.str_}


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

    closed = _ends_meet(points, offsets) & (np.diff(offsets) > 1)
    columns = {"points": points, "offsets": offsets, "closed": closed}
    return columns | checked_built_in(columns, attributes)


def checked_built_in(
    columns: Mapping[str, Array], attributes: Mapping[str, ArrayLike]
) -> dict[str, Array]:
    """Copies of a user's values for built-in columns, if they suit the curves in `columns`."""
    points, offsets, dtypes = columns["points"], columns["offsets"], PER_CURVE | PER_POINT
    given = {}
    for name, values in attributes.items():
        if name not in dtypes:
            raise TypeError(
                f"curves have no attribute {name!r}, only {', '.join([*PER_CURVE, *ESTIMATES])}; "
                "add columns of your own by with_columns"
            )
        given[name] = _converted(name, values, dtypes[name])
        each, size = ("curve", len(offsets) - 1) if name in PER_CURVE else ("point", len(points))
        if len(given[name]) != size:
            raise ValueError(f"{name} must have one value per {each}, {size} in all")
    if "closed" in given and (given["closed"] & ~_ends_meet(points, offsets)).any():
        raise ValueError("a closed curve must repeat its first point")
    if "parent" in given:
        _check_forest({**columns, **given})
    return given


def checked_custom(name: str, values: ArrayLike) -> Array:
    """A copy of a user's own column, as bool, int64, float64 or str."""
    if isinstance(values, np.ndarray) and np.any(getattr(values, "mask", False)):
        raise ValueError(f"{name} has masked values: fill them first, as by .filled(np.nan)")
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"{name} must be a 1-D array, not one of shape {array.shape}")
    # pandas holds text as objects, and NumPy 2 may hold it as strings of any length.
    if array.dtype.kind in "OT" and all(isinstance(each, str) for each in array.tolist()):
        return np.array(array.tolist(), str)
    if array.dtype.kind not in _CUSTOM_DTYPES:
        raise TypeError(f"{name} must hold real numbers, booleans or text, not {array.dtype}")
    if array.dtype.kind == "u" and array.max(initial=0) > np.iinfo(np.int64).max:
        raise ValueError(f"{name} has integers that do not fit in int64")
    return array.astype(_CUSTOM_DTYPES[array.dtype.kind])


def blank(like: Array, size: int) -> Array:
    """Missing values for a column: False, empty text, or NaN, which makes integers floats."""
    return np.zeros(size, like.dtype) if like.dtype.kind in "bU" else np.full(size, np.nan)


def _ends_meet(points: Array, offsets: Ints) -> Bools:
    meet: Bools = (points[offsets[:-1]] == points[offsets[1:] - 1]).all(axis=1)
    return meet


def _converted(name: str, values: ArrayLike, dtype: type[np.generic]) -> Array:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and not np.can_cast(array.dtype, dtype, "same_kind")):
        raise ValueError(f"{name} must be a 1-D array of {np.dtype(dtype)}")
    return array.astype(dtype)


def _check_forest(columns: Mapping[str, Array]) -> None:
    parent = columns["parent"]
    if ((parent < -1) | (parent >= len(parent))).any():
        raise ValueError("parent must hold indices of curves, or -1")
    try:
        _core.depths_and_holes(SimpleNamespace(**columns))
    except ValueError:
        raise ValueError("parent must not make a curve its own ancestor") from None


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
