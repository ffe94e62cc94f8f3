"""Simple features: GeoJSON and shapely. Polygons are valid, with counter-clockwise exteriors."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._curves.base import CurveArrays
from sureline._curves.export.extras import needing
from sureline._curves.table import custom_per_curve
from sureline._io.atomic import PathLike, write_or_return

if TYPE_CHECKING:
    from shapely import Geometry

# An alias is not evaluated when a signature is read, so shapely need not be imported.
type _Geometry = Geometry

_PROPERTIES = (
    *("closed", "length", "polarity", "depth", "truncated"),
    *("level", "log10_nfa", "salience", "source"),
)


def to_geojson(
    curves: CurveArrays, path: PathLike | None = None, *, crs: object = None
) -> str | None:
    """Write a feature collection, or return its text if there is no `path`.

    Each curve that is not a hole is a feature, whose id is its index. `crs` names the coordinate
    system, such as `"EPSG:32633"` or a raster's `crs`, if `transform` did not. GIS programs
    otherwise assume degrees.
    """
    return write_or_return(path, encoded(curves, crs))


def geo_interface(curves: CurveArrays) -> dict[str, Any]:
    """The feature collection of `to_geojson`, as GeoPandas and others ask for it."""
    import json

    features = json.loads(b"".join(encoded(curves)))["features"]
    return {"type": "FeatureCollection", "features": features}


def encoded(curves: CurveArrays, crs: object = None) -> list[bytes]:
    import json

    columns = {name: getattr(curves, name) for name in _PROPERTIES} | custom_per_curve(curves)
    # The core escapes nothing: it puts quotes round a name, and writes a text cell as it is.
    properties: list[tuple[str, Array | list[bytes]]] = [
        (
            json.dumps(name)[1:-1],
            [json.dumps(text).encode() for text in column.tolist()]
            if column.dtype.kind == "U"
            else np.ascontiguousarray(column),
        )
        for name, column in columns.items()
    ]
    chunks = [b'{"type":"FeatureCollection","generator":"sureline"']
    if (crs := curves._crs if crs is None else crs) is not None:
        name = f"EPSG:{crs}" if str(crs).isdecimal() else str(crs)
        chunks += [b',"crs":', json.dumps({"type": "name", "properties": {"name": name}}).encode()]
    return [*chunks, b',"features":[', *_core.geojson_features(curves, properties), b"\n]}\n"]


def to_shapely(curves: CurveArrays) -> list[_Geometry]:
    """A valid geometry for each curve that is not a hole, that is where `hole_of` is -1.

    A closed curve gives a `Polygon` with its holes, or a `MultiPolygon` if it touches or crosses
    itself. An open one gives a `LineString`.
    """
    with needing("geometry"):
        import shapely

    return list(shapely.from_wkb(np.array(_core.wkb_geometries(curves), dtype=object)))
