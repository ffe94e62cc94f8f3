"""Array types, and helpers for ragged arrays stored as items plus offsets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Bools = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]


def read_only[AnyArray: Array](array: AnyArray) -> AnyArray:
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
