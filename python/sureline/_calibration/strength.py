"""How far the contrast along a curve stands above the usual noise of its image."""

import numpy as np

from sureline import _core
from sureline._arrays import Floats
from sureline._curves.curves import Curves
from sureline._io.image import Image

_PRICE = 2.0
"""Curves seek out steep places, and in noise reach about this many times its level."""
_SHORT = 10.0
"""Pixels of length over which noise does not average out."""


def strengths(curves: Curves, image: Image) -> Floats:
    """∫(response/level − price) ds / √(length + short), for each curve. It has no unit."""
    gains = _core.mean_responses(curves, image) - _PRICE
    return gains * curves.length / np.sqrt(curves.length + _SHORT)
