"""Label images, to curves and back."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sureline import _core
from sureline._arrays import Array, Ints
from sureline._checks import image_shape, image_size
from sureline._curves.base import CurveArrays

_TRACED_DTYPES = (np.uint16, np.int32, np.int64)


def traced(labels: ArrayLike) -> tuple[dict[str, Array | None], tuple[int, int]]:
    """The columns of a label image's outlines, and its shape."""
    array = np.ma.filled(labels, 0) if np.ma.isMaskedArray(labels) else np.asarray(labels)
    if array.ndim != 2:
        raise ValueError(
            f"labels must have shape (H, W), not {array.shape}: pass planes one by one"
        )
    image_size(array.shape)
    dtype = next((d for d in _TRACED_DTYPES if np.can_cast(array.dtype, d)), None)
    array = _whole("labels", array) if dtype is None else array
    columns, label = _core.label_outlines(np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"]))
    source = np.unique(label, return_inverse=True)[1].astype(np.int64)
    return columns | {"label": label, "source": source}, (array.shape[0], array.shape[1])


def to_labels(
    curves: CurveArrays, shape: tuple[int, int] | None = None
) -> NDArray[np.signedinteger[Any]]:
    """An image in which the region of curve `i` has the label `i + 1`, and the rest is 0.

    Where the curves have a column of numbers named `label`, its values are written instead. A
    pixel belongs to the innermost closed curve that surrounds its centre or passes through it.
    A hole shows what lies beneath its region. `shape` defaults to that of the curves' image.
    """
    if (shape := curves.shape if shape is None else shape) is None:
        raise ValueError("these curves do not know their image: give shape=(height, width)")
    numbers = _core.label_image(curves._in_pixels(), image_shape(shape))
    if (labels := own_labels(curves)) is None:
        return numbers
    lookup = np.append(0, _whole("the column label", labels))
    narrow = lookup.astype(np.int32)
    return (narrow if (narrow == lookup).all() else lookup)[numbers]


def own_labels(curves: CurveArrays) -> Array | None:
    column = curves.columns.get("label")
    is_numbers = column is not None and column.dtype.kind in "if"
    return column if is_numbers and not curves._is_per_point("label") else None


def original_labels(curves: CurveArrays) -> Array:
    """Each curve's label in `to_labels()` before any selection."""
    if (labels := own_labels(curves)) is not None:
        return labels
    return curves._earlier.get("index", np.arange(len(curves), dtype=np.int64)) + 1


def _whole(name: str, values: Array) -> Ints:
    if values.dtype.kind not in "uif":
        raise TypeError(f"{name} must hold whole numbers, not {values.dtype}")
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    if (whole != values).any():
        raise ValueError(f"{name} must hold whole numbers within int64, with 0 for none")
    return whole
