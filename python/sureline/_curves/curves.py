"""The result of every detector: curves in flat arrays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    concatenated_ranges,
    offsets_of,
    read_only,
)
from sureline._checks import image_shape
from sureline._curves import affine as _affine
from sureline._curves import table as _table
from sureline._curves.columns import PER_CURVE, PER_POINT, checked, completed, parents_among
from sureline._curves.export import csv, geo, microscopy, npz, plot, png, svg
from sureline._io.atomic import PathLike
from sureline._io.image import Image


@dataclass(frozen=True, eq=False)
class Curve:
    """One curve of a `Curves`, whose attributes it shares."""

    xy: Floats
    """`(n, 2)` points as (column, row)."""
    closed: bool
    length: float
    area: float
    log10_nfa: float
    level: float
    source: int
    parent: int
    truncated: bool
    contrast: Floats
    blur: Floats
    position_error: Floats

    @property
    def rc(self) -> Floats:
        """The points as (row, column), the order in which NumPy indexes an image."""
        return self.xy[:, ::-1]

    def __len__(self) -> int:
        return len(self.xy)

    def __repr__(self) -> str:
        kind = "closed" if self.closed else "open"
        return f"<Curve: {kind}, {len(self)} points, length {self.length:.4g}>"


class Curves:
    """Immutable curves. Curve `i` is `points[offsets[i]:offsets[i + 1]]`.

    Points are (x, y) = (column, row), with pixel centres at integers. A closed curve repeats its
    first point, and has positive shoelace area when it surrounds a bright region.

    `Curves(points, offsets, shape=(H, W), level=...)` makes curves from your own arrays, which it
    copies. Any of the attributes below may be given; `closed` and `parent` are otherwise read
    from the points.
    """

    points: Floats
    offsets: Ints
    closed: Bools
    log10_nfa: Floats
    """The number of false alarms: the lower, the surer. NaN where no test was made."""
    level: Floats
    """The grey level of a level line, else NaN."""
    source: Ints
    """The detection that each curve came from. Pieces of one cut curve share it."""
    parent: Ints
    """The index of the nearest enclosing curve in this result, or -1."""
    truncated: Bools
    """Whether the curve was closed along the border or along no-data."""
    contrast: Floats
    """Per point, the step in grey across the curve. NaN where it was not estimated."""
    blur: Floats
    """Per point, the deviation of the edge's Gaussian blur. NaN where it was not estimated."""
    position_error: Floats
    """Per point, the standard error across the curve. NaN where it was not estimated."""
    shape: tuple[int, int] | None
    """The height and width of the image that the curves were found in."""
    affine: Floats | None
    """The 3×3 map from that image's pixel centres to the points. None until `transform`."""
    _backdrop: Image | Path | None
    """What to draw the curves over. A file's pixels are not kept, and no pixels are pickled."""

    def __init__(
        self,
        points: ArrayLike,
        offsets: ArrayLike,
        *,
        shape: tuple[int, int] | None = None,
        **attributes: ArrayLike,
    ) -> None:
        shape = None if shape is None else image_shape(shape)
        self._fill(checked(points, offsets, attributes), shape=shape, _backdrop=None)

    @classmethod
    def _found_in(cls, image: Image | None, columns: Mapping[str, Array | None]) -> Self:
        """Wrap the core's arrays, unchecked and uncopied."""
        curves = cls.__new__(cls)
        curves._fill(
            columns, shape=image and image.shape, _backdrop=image and (image.path or image)
        )
        return curves

    def _fill(
        self, columns: Mapping[str, Array | None], affine: Floats | None = None, **frame: object
    ) -> None:
        arrays = {name: read_only(array) for name, array in completed(columns).items()}
        vars(self).update(arrays, affine=None if affine is None else read_only(affine), **frame)
        if columns.get("parent") is None and self.closed.any():
            vars(self)["parent"] = read_only(_core.enclosing(self))

    def _columns(self) -> dict[str, Array]:
        """The stored arrays by name, without the per-point ones that were never estimated."""
        names = ["points", "offsets", *PER_CURVE]
        names += [name for name in PER_POINT if getattr(self, name).strides != (0,)]
        return {name: getattr(self, name) for name in names}

    def _frame(self) -> dict[str, Any]:
        """What ties the curves to their image, and is passed on to curves made from them."""
        return {"shape": self.shape, "affine": self.affine, "_backdrop": self._backdrop}

    def _with(self, **columns: Array | None) -> Self:
        """These curves with some arrays replaced, unchecked and uncopied."""
        curves = self.__new__(type(self))
        curves._fill(self._columns() | columns, **self._frame())
        return curves

    def _reframed(self, **frame: Any) -> Self:
        curves = self.__new__(type(self))
        curves._fill(self._columns(), **self._frame() | frame)
        return curves

    def _in_pixels(self) -> Self:
        """These points before any `transform`."""
        if self.affine is None:
            return self
        points = _affine.pixel_points(self.points, self.affine)
        return self._with(points=points)._reframed(affine=None)

    def _pieces(self, origin: Ints, point_indices: Ints, offsets: Ints, closed: Bools) -> Self:
        """Curves through some of these points, each with the attributes of its `origin`."""
        columns = {
            name: column.take(origin if name in PER_CURVE else point_indices, axis=0)
            for name, column in self._columns().items()
            if name != "offsets"
        }
        # A cut curve no longer encloses anything.
        is_whole = (point_indices[offsets[:-1]] == self.offsets[origin]) & (
            point_indices[offsets[1:] - 1] == self.offsets[origin + 1] - 1
        )
        parent = parents_among(self.parent, origin, closed | is_whole)
        return self._with(**columns | {"offsets": offsets, "closed": closed, "parent": parent})

    def _check_drawn_on(self, image: Image) -> None:
        """Refuse curves whose points are not in this image's pixel coordinates."""
        if self.affine is not None:
            raise ValueError("the curves are no longer in pixels: call transform last")
        self._check_shape(image)

    def _check_shape(self, image: Image) -> None:
        if self.shape not in (None, image.shape):
            raise ValueError(f"the curves come from a {self.shape} image, not a {image.shape} one")

    @cached_property
    def length(self) -> Floats:
        return read_only(_core.lengths(self))

    @cached_property
    def signed_area(self) -> Floats:
        """The shoelace area: NaN if open, and in pixels positive around a bright region."""
        return read_only(np.where(self.closed, _core.signed_areas(self), np.nan))

    @cached_property
    def area(self) -> Floats:
        """The area enclosed, holes included. NaN for an open curve."""
        return read_only(np.abs(self.signed_area))

    @cached_property
    def polarity(self) -> Ints:
        """1 around a bright region, -1 around a dark one, 0 if open. `transform` keeps it."""
        sign = np.sign(np.nan_to_num(self.signed_area)) * np.sign(_affine.determinant(self.affine))
        return read_only(np.asarray(sign, np.int64))

    @cached_property
    def depth(self) -> Ints:
        """How many curves of this result enclose each."""
        return read_only(_core.depths_and_holes(self)[0])

    @cached_property
    def hole_of(self) -> Ints:
        """The index of the curve whose region each is a hole in, or -1.

        A closed curve is a hole in the innermost region around it if their polarities differ.
        Otherwise it bounds a region of its own.
        """
        return read_only(_core.depths_and_holes(self)[1])

    def transform(self, affine: Any, *, origin: _affine.Origin | None = None) -> Self:
        """These curves in physical or map coordinates, with their points in the same order.

        `affine` is a pixel size, a pair of them for x and y, or a 2×3 or 3×3 matrix, which act on
        the points as they are; or a raster's `Affine`, which starts at the corner of the first
        pixel. `origin="centre"` or `"corner"` overrides that.
        """
        matrix = _affine.as_matrix(affine, origin, in_pixels=self.affine is None)
        overall = matrix if self.affine is None else matrix @ self.affine
        return self._with(**_affine.mapped_columns(self, matrix))._reframed(affine=overall)

    table = _table.table
    plot = plot.plot
    to_svg = svg.to_svg
    to_png = png.to_png
    to_csv = csv.to_csv
    to_geojson = geo.to_geojson
    to_shapely = geo.to_shapely
    to_labels = microscopy.to_labels
    to_imagej = microscopy.to_imagej
    to_napari = microscopy.to_napari
    save = npz.save
    _repr_html_ = png.to_html

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        return geo.geo_interface(self)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what `save` wrote, in this release or an earlier one."""
        curves = cls.__new__(cls)
        curves.__setstate__(npz.load(path))
        return curves

    def __len__(self) -> int:
        return len(self.closed)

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
        return self._pieces(chosen, point_indices, offsets_of(counts), self.closed[chosen])

    def _curve(self, index: int) -> Curve:
        span = slice(self.offsets[index], self.offsets[index + 1])
        scalars = {
            name: getattr(self, name)[index].item() for name in (*PER_CURVE, "length", "area")
        }
        per_point = {name: getattr(self, name)[span] for name in PER_POINT}
        return Curve(self.points[span], **scalars, **per_point)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Curves is immutable: cannot set {name}")

    def __getstate__(self) -> tuple[dict[str, Array], dict[str, Any]]:
        path = self._backdrop if isinstance(self._backdrop, Path) else None
        return self._columns(), self._frame() | {"_backdrop": path}

    def __setstate__(self, state: tuple[dict[str, Array], dict[str, Any]]) -> None:
        self._fill(state[0], **state[1])

    def __repr__(self) -> str:
        return (
            f"<Curves: {len(self)} curves, {self.closed.sum()} closed, {len(self.points)} points>"
        )


def checked_curves(curves: object) -> Curves:
    if not isinstance(curves, Curves):
        raise TypeError(f"curves must be Curves, as detectors return, not {type(curves).__name__}")
    return curves
