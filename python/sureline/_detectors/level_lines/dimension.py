"""How rough curves are."""

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._checks import positive_number
from sureline._curves.curves import Curves, checked_curves


def hausdorff_dimension(curves: Curves, lengths: ArrayLike) -> float:
    """The dimension of self-similar curves: 1 if they are smooth, and 2 for random walks.

    It is the α for which the mean regularity over an arc length l goes as l^(1/α − 1), fitted at
    these `lengths`. Every length is measured on the same curves: those at least ten times the
    greatest, or if there are none, those at least twice.
    """
    scales = sorted({positive_number("a length", each) for each in np.ravel(lengths).tolist()})
    if len(scales) < 2:
        raise ValueError(f"lengths must hold two different lengths or more, not {lengths!r}")
    is_long = checked_curves(curves).length >= 10 * scales[-1]
    long = curves[is_long if is_long.any() else curves.length >= 2 * scales[-1]]
    means = []
    for length in scales:
        regularities = _core.regularities(long, length)
        if np.isnan(regularities).all():
            raise ValueError(f"no curve has a point {length:g} from both ends: use shorter lengths")
        means.append(np.nanmean(regularities))
    return float(1 / (1 + np.polyfit(np.log(scales), np.log(means), 1)[0]))
