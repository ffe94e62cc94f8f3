"""The result of every detector: curves in flat arrays."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Self, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike

from sureline._arrays import Array, concatenated_ranges, offsets_of
from sureline._checks import image_shape
from sureline._curves.affine import Origin, mapped_points, stretch_across
from sureline._curves.base import CurveArrays
from sureline._curves.columns import (
    ESTIMATES,
    PER_CURVE,
    PER_POINT,
    checked,
    checked_built_in,
    checked_custom,
)
from sureline._curves.concatenate import concatenated
from sureline._curves.curve import Curve
from sureline._curves.export import csv, geo, imagej, napari, npz, plot, png, svg
from sureline._curves.labels import to_labels, traced
from sureline._curves.shapes.fit import fit
from sureline._curves.table import table
from sureline._io.atomic import PathLike

_SCALARS = (*PER_CURVE, "length", "area", "signed_area", "polarity", "depth", "hole_of")
_WIDTHS = {"blur", "position_error", "_sample_error", "_shared_error"}
"""The columns that are distances across the curve."""
_YIELDING = {
    *("unit", "crs", "fit", "from_labels", "original_label", "solidity"),
    *("min_caliper_diameter", "max_caliper_diameter", "net_centroid_x", "net_centroid_y"),
}
"""Names that users' saved columns may already have. Such a column takes the place of ours."""


class Curves(CurveArrays):
    """Immutable curves. Curve `i` is `points[offsets[i]:offsets[i + 1]]`.

    Points are (x, y) = (column, row), with pixel centres at integers. A closed curve repeats its
    first point, and has positive shoelace area when it surrounds a bright region.

    `Curves(points, offsets, shape=(H, W), level=...)` makes curves from your own arrays, which it
    copies. Any built-in column may be given; `closed` and `parent` are otherwise read from the
    points. `with_columns` adds columns of your own.
    """

    def __init__(
        self,
        points: ArrayLike,
        offsets: ArrayLike,
        *,
        shape: tuple[int, int] | None = None,
        **attributes: ArrayLike,
    ) -> None:
        shape = None if shape is None else image_shape(shape)
        self._fill(checked(points, offsets, attributes), shape=shape)

    @classmethod
    def from_labels(cls, labels: ArrayLike) -> Self:
        """The regions of a label image or a mask, in which 0 is the background.

        Each connected part of a label gets an outline, midway between its pixels and the others,
        and one for each hole. All have its value in the column `label`, so `to_labels()` gives the
        image back.
        """
        columns, shape = traced(labels)
        return cls._of(columns, shape=shape, _custom={"label": False})

    def with_columns(self, /, **arrays: ArrayLike) -> Self:
        """These curves with copies of more columns, or with new values for those they have.

        A column holds numbers, booleans or text, with one value for each curve or for each point.
        A single value stands for all. Where that leaves a doubt, a column that exists keeps its
        kind, and a new one is per curve. Built-in columns such as `log10_nfa` may be set too.
        """
        built_in, custom, kinds = {}, {}, {}
        for name, values in arrays.items():
            is_per_point = self._is_per_point(name)
            if np.ndim(values) == 0:
                values = np.full(len(self.points) if is_per_point else len(self), values)
            if name in PER_CURVE or name in PER_POINT:
                built_in[name] = values
                continue
            custom[name] = values
            is_in_doubt = len(self) == len(self.points)
            kinds[name] = is_per_point if is_in_doubt else np.shape(values)[0] == len(self.points)
        curves = self._replaced(checked_built_in(self._columns(), built_in))
        return curves._with_custom(custom, kinds)

    def _with_custom(self, columns: Mapping[str, ArrayLike], kinds: Mapping[str, bool]) -> Self:
        """Check and add a user's own columns. `kinds` says whether each is per point."""
        copies = {}
        for name, values in columns.items():
            if not name or name.startswith("_") or "\0" in name:
                raise ValueError(f"a column cannot be named {name!r}: start with a letter")
            if name in _reserved_names():
                raise ValueError(f"curves or their tables already have a {name!r}: rename it")
            copies[name] = checked_custom(name, values)
            if len(copies[name]) != (len(self.points) if kinds[name] else len(self)):
                raise ValueError(
                    f"{name} must have one value per curve or per point, {len(self)} or "
                    f"{len(self.points)} in all, not {len(copies[name])}"
                )
        return self._replaced(copies, _custom={**self._custom, **kinds})

    @classmethod
    def concatenate(cls, parts: Iterable[Curves]) -> Self:
        """The curves of several results, in order. They must agree in `shape` and `affine`.

        `source` and `parent` are renumbered, so each part keeps its own detections and its own
        tree. Where a part lacks a column, it gets False, empty text or NaN.
        """
        if isinstance(parts, Curves):
            raise TypeError("concatenate takes several results: write Curves.concatenate([a, b])")
        results = [checked_curves(part) for part in parts]
        columns, frame = concatenated(results or [cls([], [0])])
        return cls._of(columns, **frame)

    def transform(
        self, affine: Any, *, origin: Origin | None = None, unit: str | None = None
    ) -> Self:
        """These curves in physical or map coordinates, with their points in the same order.

        `affine` is an `Image` from `read`, whose `unit` and `crs` come along. Or it is a pixel
        size, a pair of them for x and y, a 2×3 matrix or a 3×3 homography, which act on the points
        as they are; or a raster's `Affine`, which starts at the corner of the first pixel.
        `origin="centre"` or `"corner"` overrides that. `unit` names the new unit, for exports.
        """
        matrix, frame = self._mapping(affine, origin, unit, self.points)
        columns = {"points": mapped_points(self.points, matrix)}
        if widths := _WIDTHS & self._columns().keys():
            stretch = stretch_across(self.points, self.offsets, self.closed, matrix)
            columns |= {name: getattr(self, name) * stretch for name in widths}
        earlier = {**self._earlier, "points": self._in_pixels().points}
        return self._replaced(columns, **frame, _earlier=earlier)

    table = table
    fit = fit
    plot = plot.plot
    to_svg = svg.to_svg
    to_png = png.to_png
    to_csv = csv.to_csv
    to_geojson = geo.to_geojson
    to_shapely = geo.to_shapely
    to_labels = to_labels
    to_imagej = imagej.to_imagej
    to_napari = napari.to_napari
    save = npz.save
    _repr_html_ = png.to_html

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        return geo.geo_interface(self)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote, in this release or an earlier one."""
        with npz.reading(path) as saved:
            return cls._of(saved.columns, **saved.frame)._with_custom(saved.custom, saved.kinds)

    def __iter__(self) -> Iterator[Curve]:
        return map(self._curve, range(len(self)))

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> Curve: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | Array) -> Self: ...
    def __getitem__(self, key: SupportsIndex | slice | Sequence[int] | Array) -> Curve | Self:
        if isinstance(key, int | np.integer):
            if not -len(self) <= key < len(self):
                raise IndexError(f"there is no curve {key} among {len(self)}")
            return self._curve(int(key) % len(self))
        chosen = np.arange(len(self), dtype=np.int64)[key]
        if chosen.ndim != 1:
            raise IndexError("curves are chosen by an integer, a slice, or a 1-D mask or indices")
        counts = np.diff(self.offsets)[chosen]
        point_indices = concatenated_ranges(self.offsets[chosen], counts)
        earlier = {"index": self._earlier["index"][chosen] if "index" in self._earlier else chosen}
        if "points" in self._earlier:
            earlier["points"] = self._earlier["points"].take(point_indices, axis=0)
        offsets, closed = offsets_of(counts), self.closed[chosen]
        return self._pieces(chosen, point_indices, offsets, closed, _earlier=earlier)

    def _curve(self, index: int) -> Curve:
        span = slice(self.offsets.item(index), self.offsets.item(index + 1))
        custom = {
            name: getattr(self, name)[span] if is_per_point else getattr(self, name).item(index)
            for name, is_per_point in self._custom.items()
        }
        curve = Curve.__new__(Curve)  # a frozen dataclass's own constructor is slow
        values = vars(curve)
        values.update(custom, xy=self.points[span], columns=custom)
        for name in _SCALARS:
            values[name] = getattr(self, name).item(index)
        for name in ESTIMATES:
            values[name] = getattr(self, name)[span]
        return curve


@cache
def _reserved_names() -> frozenset[str]:
    """The members of `Curves` and `Curve`, and the columns of the tables."""
    empty, fields = Curves([], [0]), (field.name for field in dataclasses.fields(Curve))
    names = {*dir(empty), *dir(Curve), *fields, *empty.table(), *csv.OWN_COLUMNS}
    return frozenset(names - _YIELDING)


def checked_curves(curves: object) -> Curves:
    if not isinstance(curves, Curves):
        raise TypeError(f"curves must be Curves, as detectors return, not {type(curves).__name__}")
    return curves
