"""Sub-pixel curves in images, with nothing to tune and a bound on false alarms."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from sureline import _core
from sureline._calibration.calibrate import Calibrated, calibrate
from sureline._curves.curve import Curve
from sureline._curves.curves import Curves
from sureline._curves.shapes.gauges import Measurement, angle, distance, intersect
from sureline._curves.shapes.round import CircleSet, EllipseSet
from sureline._curves.shapes.straight import CornerSet, SegmentSet
from sureline._detectors.batch import ImageError, detect_many
from sureline._detectors.contours import Contours, detect
from sureline._detectors.detector import Detector
from sureline._detectors.edgels.contours import EdgelContours
from sureline._detectors.edgels.edgels import Edgels
from sureline._detectors.edgels.graph import EdgelGraph
from sureline._detectors.level_lines.boundaries import MeaningfulBoundaries
from sureline._detectors.level_lines.criteria import (
    Contrast,
    Criterion,
    CriterionProtocol,
    Regularity,
)
from sureline._detectors.level_lines.dimension import hausdorff_dimension
from sureline._detectors.level_lines.lines import level_lines
from sureline._detectors.level_lines.reconstruct import reconstruct
from sureline._detectors.outlines import Outlines, SteepLines, outlines
from sureline._detectors.particles import Particles, particles
from sureline._detectors.pyramid import Pyramid
from sureline._detectors.shapes import (
    Circles,
    Corners,
    Ellipses,
    Segments,
    circles,
    corners,
    ellipses,
    segments,
)
from sureline._detectors.union import any_of
from sureline._io.image import Image
from sureline._io.stack import read, read_stack
from sureline._matching.align import align
from sureline._matching.match import Match
from sureline._matching.shape import Shape
from sureline._steps.certify import Certify
from sureline._steps.clean_up import CleanUp
from sureline._steps.close import Close
from sureline._steps.distinct import Distinct
from sureline._steps.refine import Refine
from sureline._steps.salient import Salient
from sureline._steps.simplify import Simplify
from sureline._steps.split import Split
from sureline._steps.step import Step

if TYPE_CHECKING:
    from sureline import scenes, testing
else:

    def __getattr__(name: str) -> ModuleType:
        """Import the modules for tests on first use."""
        if name in ("scenes", "testing"):
            return import_module(f"sureline.{name}")
        raise AttributeError(f"module 'sureline' has no attribute {name!r}")


__version__ = _core.VERSION

__all__ = [
    "Calibrated",
    "Certify",
    "CircleSet",
    "Circles",
    "CleanUp",
    "Close",
    "Contours",
    "Contrast",
    "CornerSet",
    "Corners",
    "Criterion",
    "CriterionProtocol",
    "Curve",
    "Curves",
    "Detector",
    "Distinct",
    "EdgelContours",
    "EdgelGraph",
    "Edgels",
    "EllipseSet",
    "Ellipses",
    "Image",
    "ImageError",
    "Match",
    "MeaningfulBoundaries",
    "Measurement",
    "Outlines",
    "Particles",
    "Pyramid",
    "Refine",
    "Regularity",
    "Salient",
    "SegmentSet",
    "Segments",
    "Shape",
    "Simplify",
    "Split",
    "SteepLines",
    "Step",
    "align",
    "angle",
    "any_of",
    "calibrate",
    "circles",
    "corners",
    "detect",
    "detect_many",
    "distance",
    "ellipses",
    "hausdorff_dimension",
    "intersect",
    "level_lines",
    "outlines",
    "particles",
    "read",
    "read_stack",
    "reconstruct",
    "scenes",
    "segments",
    "testing",
]
