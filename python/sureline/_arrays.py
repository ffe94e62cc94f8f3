"""Array types, and helpers for ragged arrays stored as items plus offsets."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]

_AnyArray = TypeVar("_AnyArray", bound=Array)


def read_only(array: _AnyArray) -> _AnyArray:
    """A view through which `array` cannot be changed."""
    view = array.view()
    view.flags.writeable = False
    return view


def offsets_of(counts: Ints) -> Ints:
    """Where parts of these sizes start when laid end to end, and where the last one stops."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def concatenated_ranges(starts: Ints, counts: Ints) -> Ints:
    """`range(start, start + count)` for each pair, end to end."""
    offsets = offsets_of(counts)
    return np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1], dtype=np.int64)
