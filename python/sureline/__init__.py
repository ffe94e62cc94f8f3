"""Sub-pixel curves in images, with nothing to tune and a bound on false alarms."""

from sureline import _core
from sureline._curves import Curve, Curves
from sureline._detector import Detector

__version__ = _core.VERSION

__all__ = [
    "Curve",
    "Curves",
    "Detector",
]
