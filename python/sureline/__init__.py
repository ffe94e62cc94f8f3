"""Sub-pixel curves in images, with nothing to tune and a bound on false alarms."""

from sureline import _core, scenes
from sureline._curves import Curve, Curves
from sureline._detector import Detector
from sureline._edgel_contours import EdgelContours
from sureline._edgel_graph import EdgelGraph
from sureline._edgels import Edgels

__version__ = _core.VERSION

__all__ = [
    "Curve",
    "Curves",
    "Detector",
    "EdgelContours",
    "EdgelGraph",
    "Edgels",
    "scenes",
]
