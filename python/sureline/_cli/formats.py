"""The kinds of file that the command writes."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sureline._cli.recipe import Result
from sureline._curves.export import csv, geo, imagej, npz, png, svg
from sureline._curves.export.backdrop import file_name


class Format(NamedTuple):
    suffix: str
    encode: Callable[[Result], list[bytes]]


def _table(result: Result) -> list[bytes]:
    curves, position = result.curves, result.image.position
    return csv.encoded(
        result.table(), {"unit": curves._unit, **position, "image": file_name(curves)}
    )


def _points(result: Result) -> list[bytes]:
    return csv.encoded(csv.point_columns(result.curves), {"unit": result.curves._unit})


def _labels(result: Result) -> list[bytes]:
    from tifffile import imwrite

    imwrite(file := io.BytesIO(), result.curves.to_labels(), metadata=None)
    return [file.getvalue()]


def _saved(result: Result) -> list[bytes]:
    npz.dump(result.unscaled(), file := io.BytesIO())
    return [file.getvalue()]


FORMATS = {
    "svg": Format(".svg", lambda result: svg.encoded(result.curves, fill=result.fill)),
    "png": Format(".png", lambda result: png.encoded(result.curves)),
    "geojson": Format(".geojson", lambda result: geo.encoded(result.on_map())),
    "csv": Format(".csv", _table),
    "points": Format(".points.csv", _points),
    "labels": Format(".tif", _labels),
    "imagej": Format(".zip", lambda result: imagej.encoded(result.curves)),
    "npz": Format(".npz", _saved),
}


def format_of(path: Path) -> Format | None:
    """The format whose suffix a file has."""
    name = path.name.lower().replace(".tiff", ".tif")
    matches = (format for format in FORMATS.values() if name.endswith(format.suffix))
    return max(matches, key=lambda format: len(format.suffix), default=None)
