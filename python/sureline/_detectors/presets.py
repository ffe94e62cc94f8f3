"""The detectors that can be chosen by name."""

from collections.abc import Callable
from typing import Any

from sureline._detectors.contours import Contours
from sureline._detectors.detector import Detector
from sureline._detectors.edgels.contours import EdgelContours
from sureline._detectors.level_lines.boundaries import MeaningfulBoundaries
from sureline._detectors.outlines import Outlines
from sureline._detectors.particles import Particles
from sureline._detectors.shapes import Circles, Corners, Ellipses, Segments

DETECTORS: dict[str, Callable[..., Detector[Any]]] = {
    "contours": Contours,
    "boundaries": MeaningfulBoundaries,
    "edgels": EdgelContours,
    "outlines": Outlines,
    "particles": Particles,
    "segments": Segments,
    "circles": Circles,
    "ellipses": Ellipses,
    "corners": Corners,
}
DEFAULT = next(iter(DETECTORS))
"""What the command and `detect_many` run unless told otherwise."""
