"""The kinds of file that the command writes."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sureline._curves.curves import Curves
from sureline._curves.export import csv, geo, npz, png, svg
from sureline._io.atomic import replacing

_SIGNED_BYTES = 512
_LABELS_SOFTWARE = "sureline labels"
_EMPTY_ZIP = b"PK\x05\x06"


class Format(NamedTuple):
    suffix: str
    write: Callable[[Curves, Path], object]
    signatures: tuple[bytes, ...]
    """What stands near the start of every such file that sureline writes."""

    def wrote(self, path: Path) -> bool:
        with path.open("rb") as file:
            head = file.read(_SIGNED_BYTES)
        return any(signature in head for signature in self.signatures)


def _write_points(curves: Curves, path: Path) -> None:
    curves.to_csv(path, points=True)


def _write_labels(curves: Curves, path: Path) -> None:
    from tifffile import imwrite

    with replacing(path) as file:
        imwrite(file, curves.to_labels(), software=_LABELS_SOFTWARE, metadata=None)


FORMATS = {
    "svg": Format(".svg", Curves.to_svg, (svg.SIGNATURE,)),
    "png": Format(".png", Curves.to_png, (png.SIGNATURE,)),
    "geojson": Format(".geojson", Curves.to_geojson, (geo.SIGNATURE,)),
    "csv": Format(".csv", Curves.to_csv, (csv.TABLE_SIGNATURE,)),
    "points": Format(".points.csv", _write_points, (csv.POINTS_SIGNATURE,)),
    "labels": Format(".tif", _write_labels, (_LABELS_SOFTWARE.encode(),)),
    "imagej": Format(".zip", Curves.to_imagej, (b"curve-", _EMPTY_ZIP)),
    "npz": Format(".npz", Curves.save, (npz.SIGNATURE,)),
}


def format_of(path: Path) -> Format | None:
    """The format whose suffix a file has."""
    name = path.name.lower().replace(".tiff", ".tif")
    matches = (format for format in FORMATS.values() if name.endswith(format.suffix))
    return max(matches, key=lambda format: len(format.suffix), default=None)
