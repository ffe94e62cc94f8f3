"""The command line."""

import argparse
import dataclasses
import math
import re
from pathlib import Path
from typing import Any

from sureline import _core
from sureline._cli.formats import FORMATS, Format
from sureline._cli.inputs import UsageError
from sureline._cli.recipe import POLARITIES, Recipe
from sureline._curves.shapes.fit import KINDS
from sureline._detectors.batch import threads
from sureline._detectors.detector import Detector
from sureline._detectors.presets import DEFAULT, DETECTORS
from sureline._io.formats.microscopy import unit_named
from sureline._steps.close import Close
from sureline._steps.refine import Refine


def recipe_of(options: argparse.Namespace) -> Recipe:
    given: dict[str, Any] = vars(options) | {"detector": _detector(options)}
    return Recipe(**{field.name: given[field.name] for field in dataclasses.fields(Recipe)})


def _detector(options: argparse.Namespace) -> Detector[Any]:
    is_about_objects = options.close or options.fill or options.polarity is not None
    is_about_objects |= options.min_area is not None or options.max_area is not None
    is_about_objects |= options.fit in ("circle", "ellipse")
    name = "outlines" if is_about_objects else DEFAULT
    name = options.detector or (name if options.diameter is None else "particles")
    settings: dict[str, object] = {"noise": options.noise}
    # A drawing would lose the ink that reaches its border.
    closes = options.close or options.fill
    if name == "particles":
        settings |= {"diameter": options.diameter, "polarity": options.polarity}
    elif options.diameter is not None:
        raise UsageError("--diameter goes with -d particles")
    elif closes and name == "outlines":
        settings["close"] = True
    elif options.close and name != "boundaries":
        raise UsageError("--close goes with -d outlines or -d boundaries")
    detector = DETECTORS[name](**settings).with_eps(options.eps)
    if options.fit is not None and not detector._finds_curves:
        raise UsageError(f"--fit goes with a detector of curves, and -d {name} already fits")
    if closes and name == "boundaries":
        detector >>= Close()
    # The errors of a fit come from the pixels that this step measures.
    return detector >> Refine() if options.fit and name != "outlines" else detector


def _formats(text: str) -> list[Format]:
    names = text.lower().split(",")
    if not FORMATS.keys() >= set(names):
        raise argparse.ArgumentTypeError(f"{text!r} is not among {', '.join(FORMATS)}")
    return [FORMATS[name] for name in names]


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _depth(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0")
    return int(text)


_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def _size(text: str) -> float:
    if not re.fullmatch(_NUMBER, text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 15 or 2.5")
    return float(text)


def _pixel_size(text: str) -> tuple[float, str | None]:
    match = re.fullmatch(rf"({_NUMBER}) *([^\W\d]*)", text.strip())
    if match is None or not 0 < float(match[1]) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 0.42 or 0.42mm")
    return float(match[1]), unit_named(match[2]) or None


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sureline",
        usage="%(prog)s INPUT... -o OUT [options]",
        description="Find the curves in images, to a fraction of a pixel.",
        epilog="examples: sureline photo.jpg -o photo.svg; sureline scans -o results -f svg,csv; "
        "sureline plates -o nuclei.csv --channel DAPI --polarity bright --min-area 20",
    )
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="an image, a stack, or a folder")
    add("-q", "--quiet", action="store_true", help="print only errors")
    add("--version", action="version", version=f"sureline {_core.VERSION}")

    add = parser.add_argument_group("what to write").add_argument
    add(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="a folder; a .csv, for one table of all images; for one image, a file whose suffix "
        "gives the format; or - for standard output",
    )
    add(
        "-f",
        "--format",
        type=_formats,
        action="extend",
        default=[],
        help=f"what to write in a folder, between commas: {', '.join(FORMATS)} (default: svg)",
    )
    add("--table", type=Path, metavar="CSV", help="beside a folder, also one table of all images")
    add("--fill", action="store_true", help="make the SVG a compact drawing of filled regions")

    add = parser.add_argument_group("what to find").add_argument
    add(
        "-d",
        "--detector",
        choices=DETECTORS,
        help=f"default: {DEFAULT}, or outlines with --close, --fill, --polarity, an area "
        "or a round --fit",
    )
    add("--fit", choices=KINDS, help="write this shape, fitted to each curve, with its errors")
    add("--eps", type=float, default=1.0, help="false alarms allowed per image (default: 1)")
    add(
        "--noise",
        choices=("auto", "independent"),
        default="auto",
        help="test against the noise that the image shows (default), or independent pixels",
    )
    add("-c", "--channel", help="the channel to look in, by name or from 0 (default: all)")
    add("--close", action="store_true", help="keep the objects that the border or no-data cuts")
    add("--polarity", choices=POLARITIES, help="keep only such objects, with their holes")
    add("--diameter", type=float, metavar="D", help="of a typical particle, in pixels")
    add("--min-area", type=_size, metavar="A", help="in the output's units")
    add("--max-area", type=_size, metavar="A", help="in the output's units")
    add("--min-length", type=_size, metavar="L", help="in the output's units")
    add("--max-depth", type=_depth, metavar="N", help="0 keeps only the outermost curves")

    units = parser.add_argument_group("units", "Those of each file, unless one of these is given.")
    add = units.add_mutually_exclusive_group().add_argument
    add("--pixel-size", type=_pixel_size, metavar="SIZE", help="such as 0.42 or 0.42mm")
    add("--pixels", action="store_true", help="stay in pixels")

    add = parser.add_argument_group("batches").add_argument
    add(
        "--resume",
        action="store_true",
        help="skip what was made from this image with these options",
    )
    add("--overwrite", action="store_true", help="also replace files that are not its own results")
    add(
        "-j",
        "--jobs",
        type=_positive,
        default=threads(),
        metavar="N",
        help="images in memory at once; each uses all cores (default: %(default)s)",
    )
    return parser
