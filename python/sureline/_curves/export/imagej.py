"""ImageJ's ROI sets. It measures areas from the first pixel's corner, and lines from its centre."""

import io
import os
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from sureline._arrays import Floats
from sureline._curves.base import CurveArrays
from sureline._io.atomic import PathLike, write

if TYPE_CHECKING:
    from roifile import ImagejRoi

# The verbs of a Java path.
_MOVE_TO, _LINE_TO, _CLOSE = 0, 1, 4


def to_imagej(curves: CurveArrays, path: PathLike) -> None:
    """Write a `.zip` of sub-pixel ROIs for ImageJ's ROI Manager, each named `curve-INDEX`.

    A closed curve is a polygon, or a composite if it has holes. An open one is a polyline.
    """
    if not os.fspath(path).lower().endswith(".zip"):
        raise ValueError(f"ImageJ needs a set of ROIs to be named *.zip, not {os.fspath(path)}")
    write(path, encoded(curves))


def encoded(curves: CurveArrays) -> list[bytes]:
    from zipfile import ZIP_DEFLATED, ZipFile

    curves = curves._in_pixels()
    lines = [curves.points[start:stop] for start, stop in pairwise(curves.offsets.tolist())]
    outlines = {shape: [lines[shape]] for shape in np.flatnonzero(curves.hole_of < 0).tolist()}
    for hole in np.flatnonzero(curves.hole_of >= 0):
        outlines[curves.hole_of[hole]].append(lines[hole])
    # Java reads an entry of a streamed archive only if it is deflated.
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=0) as archive:
        for shape, rings in outlines.items():
            roi = _roi(f"curve-{shape}", rings, is_area=bool(curves.polarity[shape]))
            archive.writestr(f"{roi.name}.roi", roi.tobytes())
    return [file.getvalue()]


def _roi(name: str, rings: list[Floats], is_area: bool) -> ImagejRoi:
    from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

    rings = [ring[:-1] + 0.5 for ring in rings] if is_area else rings
    # Whole coordinates wrap around, as ImageJ's own do. It reads the sub-pixel ones.
    whole = rings[0].clip(-(2**30), 2**30)
    (left, top), (right, bottom) = np.floor(whole.min(axis=0)), np.ceil(whole.max(axis=0))
    roi = ImagejRoi(name=name, left=int(left), top=int(top), right=int(right), bottom=int(bottom))
    if len(rings) > 1:
        roi.roitype = ROI_TYPE.RECT  # a rectangle that carries a path is a composite shape
        roi.multi_coordinates = np.concatenate([_path(ring) for ring in rings], dtype=np.float32)
        roi.shape_roi_size = len(roi.multi_coordinates)
    else:
        roi.roitype = ROI_TYPE.POLYGON if is_area else ROI_TYPE.POLYLINE
        roi.options, roi.n_coordinates = ROI_OPTIONS.SUB_PIXEL_RESOLUTION, len(whole)
        roi.integer_coordinates = (whole - (left, top)).astype(np.int32)
        roi.subpixel_coordinates = rings[0].astype(np.float32)
    return roi


def _path(ring: Floats) -> Floats:
    verbs = np.where(np.arange(len(ring)), _LINE_TO, _MOVE_TO)
    return np.append(np.column_stack([verbs, ring]), _CLOSE)
