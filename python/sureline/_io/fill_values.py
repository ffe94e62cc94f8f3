"""Values such as −3.4e38 and 9.97e36, which files hold in place of data, not always declared."""

import numpy as np

from sureline._arrays import Array, Bools

_LEAST = 2.0**24
"""Beyond this, float32 no longer counts in ones, and no sensor does."""
_GAP = 2.0**20
"""A fill value is this many times greater in size than all the data."""
_MOST = 4
"""Distinct fill values in one image. More are the data's own long tail."""


def without_fill_values(pixels: Array, present: Bools | None) -> Bools | None:
    """Where there is data, given where there seemed to be. `None` is everywhere."""
    if pixels.dtype.kind != "f":
        return present
    # Only an image that has some huge value pays for more than these two passes.
    if not max(-np.fmin.reduce(pixels, axis=None), np.fmax.reduce(pixels, axis=None)) > _LEAST:
        return present
    known = pixels.ravel() if present is None else pixels[present]
    sizes, bound = np.abs(known), np.inf
    greatest = sizes.max(initial=0)
    for _ in range(_MOST):
        if greatest <= _LEAST:
            break
        is_less = sizes < greatest
        following = sizes.max(initial=0, where=is_less)
        if following < greatest / _GAP and is_less.any() and np.ptp(known[is_less]) > 0:
            bound = greatest
        greatest = following
    if bound == np.inf:
        return present
    is_data: Bools = np.abs(pixels) < bound
    return is_data if present is None else is_data & present
