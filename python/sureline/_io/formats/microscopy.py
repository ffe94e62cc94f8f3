"""Pixel sizes and channels' names, from the metadata of OME and ImageJ TIFFs."""

import math
import re
from typing import TYPE_CHECKING

import numpy as np

from sureline._io.formats.decoded import Facts

if TYPE_CHECKING:
    import tifffile

_MICROMETRE = "µm"
_SPELLINGS = dict.fromkeys(("um", "μm", "micron", "microns", "micrometer"), _MICROMETRE)
_METRES = {"pm": 1e-12, "Å": 1e-10, "nm": 1e-9, _MICROMETRE: 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0}
_NO_UNITS = ("", "pixel", "pixels", "reference frame")


def unit_named(name: str) -> str:
    """One spelling for each unit. ImageJ escapes what is not ASCII."""
    name = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), name).strip()
    return _SPELLINGS.get(name.lower(), name)


def ome_facts(xml: str) -> list[Facts]:
    """Those of each image that has pixels in TIFF files, as each series has."""
    from xml.etree import ElementTree

    return [
        _calibration(
            [float(pixels.get(f"PhysicalSize{axis}", "nan")) for axis in "XY"],
            [pixels.get(f"PhysicalSize{axis}Unit", _MICROMETRE) for axis in "XY"],
        )._replace(channel_names=tuple(c.get("Name", "") for c in pixels.iterfind("{*}Channel")))
        for pixels in ElementTree.fromstring(xml).iterfind("{*}Image/{*}Pixels")
        if pixels.find("{*}TiffData") is not None
    ]


def imagej_facts(tiff: tifffile.TiffFile) -> Facts:
    metadata, tags = tiff.imagej_metadata or {}, tiff.pages.first.tags
    ratios = [tags.valueof(f"{axis}Resolution", (1, 1)) for axis in "XY"]
    sizes = [length / pixels if pixels else math.nan for pixels, length in ratios]
    # ImageJ leaves to the TIFF tag the units that it can hold.
    unit = str(metadata.get("unit", {3: "cm"}.get(tags.valueof("ResolutionUnit"), "")))
    labels, channels = metadata.get("Labels", []), metadata.get("channels", 1)
    names = [label.partition("\n")[0] for label in labels[:channels]] if channels > 1 else []
    facts = _calibration(sizes, [unit, str(metadata.get("yunit", unit))])
    return facts._replace(channel_names=tuple(names))


def _calibration(sizes: list[float], units: list[str]) -> Facts:
    """In the unit of x. Where only its size is given, pixels are square."""
    (width, height), (unit, other) = sizes, map(unit_named, units)
    if math.isnan(height):
        height = width
    elif other != unit:
        height *= _METRES.get(other, math.nan) / _METRES.get(unit, math.nan)
    if unit in _NO_UNITS or not (0 < width < math.inf and 0 < height < math.inf):
        return Facts()
    return Facts(np.diag([width, height, 1.0]), unit)
