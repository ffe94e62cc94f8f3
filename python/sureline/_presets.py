"""The detectors that can be chosen by name."""

from collections.abc import Callable

from sureline._contours import Contours
from sureline._detector import Detector
from sureline._edgels.contours import EdgelContours
from sureline._level_lines.boundaries import MeaningfulBoundaries
from sureline._outlines import Outlines

DETECTORS: dict[str, Callable[[], Detector]] = {
    "contours": Contours,
    "boundaries": MeaningfulBoundaries,
    "edgels": EdgelContours,
    "outlines": Outlines,
}
DEFAULT = next(iter(DETECTORS))
"""What the command and `detect_many` run unless told otherwise."""
