"""Simple features: GeoJSON and shapely. Polygons are valid, with counter-clockwise exteriors."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from sureline import _core
from sureline._arrays import Array
from sureline._curves.export.extras import needing
from sureline._io.atomic import PathLike, write_or_return

if TYPE_CHECKING:
    from shapely import Geometry

    from sureline._curves.curves import Curves

SIGNATURE = b'{"type":"FeatureCollection","generator":"sureline"'

_PROPERTIES = ("closed", "length", "polarity", "depth", "truncated", "level", "log10_nfa", "source")


def to_geojson(curves: Curves, path: PathLike | None = None, *, crs: object = None) -> str | None:
    """Write a feature collection, or return its text if there is no `path`.

    Each curve that is not a hole is a feature, whose id is its index. `crs` names the coordinate
    system, such as `"EPSG:32633"` or a raster's `crs`; GIS programs otherwise assume degrees.
    """
    import json

    properties = [(name, np.ascontiguousarray(getattr(curves, name))) for name in _PROPERTIES]
    chunks = [SIGNATURE]
    if crs is not None:
        name = f"EPSG:{crs}" if isinstance(crs, int) else str(crs)
        chunks += [b',"crs":', json.dumps({"type": "name", "properties": {"name": name}}).encode()]
    chunks += [b',"features":[', *_core.geojson_features(curves, properties), b"\n]}\n"]
    return write_or_return(path, chunks)


def geo_interface(curves: Curves) -> dict[str, Any]:
    """The feature collection of `to_geojson`, as GeoPandas and others ask for it."""
    shapes = np.flatnonzero(curves.hole_of < 0)
    columns = (getattr(curves, name)[shapes] for name in _PROPERTIES)
    rows = zip(*map(_with_nulls, columns), strict=True)
    features = [
        {
            "type": "Feature",
            "id": shape,
            "properties": dict(zip(_PROPERTIES, row, strict=True)),
            "geometry": {"type": kind, "coordinates": coordinates},
        }
        for shape, row, (kind, coordinates) in zip(
            shapes.tolist(), rows, _core.geojson_geometries(curves), strict=True
        )
    ]
    return {"type": "FeatureCollection", "features": features}


def _with_nulls(column: Array) -> list[object]:
    return [value if math.isfinite(value) else None for value in column.tolist()]


def to_shapely(curves: Curves) -> list[Geometry]:
    """A valid geometry for each curve that is not a hole, that is where `hole_of` is -1.

    A closed curve gives a `Polygon` with its holes, or a `MultiPolygon` if it touches or crosses
    itself. An open one gives a `LineString`.
    """
    with needing("geometry"):
        import shapely

    return list(shapely.from_wkb(np.array(_core.wkb_geometries(curves), dtype=object)))
