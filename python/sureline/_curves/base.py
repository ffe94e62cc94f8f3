"""The arrays of some curves, and what follows directly from them.

Measurements and exports are functions of this class. `Curves` adds them as methods.
"""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from sureline import _core
from sureline._arrays import Array, Bools, Floats, Ints, read_only
from sureline._curves.affine import Origin, as_matrix, determinant, facing, pixel_points
from sureline._curves.columns import PER_CURVE, PER_POINT, completed, parents_among
from sureline._io.image import Image
from sureline._io.original import Original


class CurveArrays:
    """Immutable columns, with one value for each curve or for each point."""

    points: Floats
    offsets: Ints
    closed: Bools
    log10_nfa: Floats
    """log₁₀ of the number of false alarms: the lower, the surer. NaN where no test was made."""
    salience: Floats
    """How much the curve stands out, by `Salient`: the higher, the more. NaN where not judged."""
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
    _sample_error: Floats
    """The error that each point would have if `Refine` had not averaged it with others."""
    _shared_error: Floats
    """The part of `position_error` that no averaging along the curve removes."""
    shape: tuple[int, int] | None
    """The height and width of the image that the curves were found in."""
    affine: Floats | None
    """The 3×3 map from that image's pixel centres to the points. None until `transform`."""
    _unit: str | None
    _crs: str | None
    _backdrop: Original | None
    """What to draw the curves over. A file's pixels are not kept, and no pixels are pickled."""
    _earlier: Mapping[str, Array]
    """Each curve's `index` before it was selected, and the `points` before they were transformed.

    Either is absent until then, and a detector or a step starts afresh.
    """
    _custom: Mapping[str, bool]
    """The names of the user's own columns, and whether each has a value for each point."""

    @classmethod
    def _found_in(cls, image: Image | None, columns: Mapping[str, Array | None]) -> Self:
        """Wrap the core's arrays, unchecked and uncopied."""
        return cls._of(columns, **({} if image is None else _frame_of(image)))

    @classmethod
    def _of(cls, columns: Mapping[str, Array | None], **frame: Any) -> Self:
        curves = cls.__new__(cls)
        curves._fill(columns, **frame)
        return curves

    def _fill(
        self,
        columns: Mapping[str, Array | None],
        shape: tuple[int, int] | None = None,
        affine: Floats | None = None,
        _unit: str | None = None,
        _crs: str | None = None,
        _backdrop: Original | None = None,
        _custom: Mapping[str, bool] | None = None,
        _earlier: Mapping[str, Array] | None = None,
    ) -> None:
        vars(self).update(
            {name: read_only(array) for name, array in completed(columns).items()},
            shape=shape,
            affine=None if affine is None else read_only(affine),
            _unit=_unit,
            _crs=_crs,
            _backdrop=_backdrop,
            _custom=_custom or {},
            _earlier=_earlier or {},
        )
        if columns.get("parent") is None and self.closed.any():
            vars(self)["parent"] = read_only(_core.enclosing(self))

    def _columns(self) -> dict[str, Array]:
        """The stored arrays by name, without the per-point ones that were never estimated."""
        names = ["points", "offsets", *PER_CURVE]
        names += [name for name in PER_POINT if getattr(self, name).strides != (0,)]
        return {name: getattr(self, name) for name in (*names, *self._custom)}

    def _is_per_point(self, name: str) -> bool:
        return name in PER_POINT or self._custom.get(name, False)

    def _point_columns(self) -> dict[str, Array]:
        """Those of the stored arrays, other than `points`, that have a value for each point."""
        return {name: each for name, each in self._columns().items() if self._is_per_point(name)}

    def _frame(self) -> dict[str, Any]:
        """All that is not a column, and is passed on to curves made from these."""
        names = "shape", "affine", "_unit", "_crs", "_backdrop", "_custom"
        return {name: getattr(self, name) for name in names}

    def _with(self, /, **columns: Array | None) -> Self:
        """These curves with some arrays replaced, unchecked and uncopied."""
        return self._replaced(columns)

    def _replaced(self, columns: Mapping[str, Array | None], **frame: Any) -> Self:
        earlier = {"_earlier": None if "points" in columns else self._earlier}
        return self._of({**self._columns(), **columns}, **self._frame() | earlier | frame)

    def _reframed(self, **frame: Any) -> Self:
        return self._replaced({}, **frame)

    def _tied_to(self, image: Image) -> Self:
        """These curves as a new result, with the image's shape and backdrop if they lack them."""
        frame: dict[str, Any] = {}
        if self._backdrop is None and self.shape in (None, image.shape):
            frame = _frame_of(image)
        if "index" in self._earlier:
            frame["_earlier"] = {k: v for k, v in self._earlier.items() if k != "index"}
        return self._reframed(**frame) if frame else self

    def _shifted(self, by: tuple[int, int], **frame: Any) -> Self:
        """These curves, found in a window of a larger image."""
        return self._replaced({"points": self.points + by}, **frame)

    def _emptied(self) -> Self:
        """No curves, in the same image and coordinates."""
        none = {"points": np.empty((0, 2)), "offsets": np.zeros(1, np.int64)}
        return self._of(none | {"closed": np.empty(0, bool)}, **self._frame() | {"_custom": {}})

    def _pixel_size(self) -> float:
        """In the points' unit, at the image's middle; or 0 if they come from no image."""
        if self.shape is None or self.affine is None:
            return float(self.shape is not None)
        weight = self.affine[2] @ (self.shape[1] / 2, self.shape[0] / 2, 1)
        return float(abs(determinant(self.affine) / (weight or 1) ** 3) ** 0.5)

    def _mapping(
        self, affine: Any, origin: Origin | None, unit: str | None, points: Floats
    ) -> tuple[Floats, dict[str, Any]]:
        """For `transform`: the matrix that acts on these points, and what changes in the frame."""
        crs = None
        if unit is not None and not isinstance(unit, str):
            raise TypeError(f"unit must be text, such as 'mm', not {unit!r}")
        if isinstance(image := affine, Image):
            if self.affine is not None:
                raise ValueError("these curves are already transformed: an image acts on pixels")
            self._check_shape(image)
            if image.affine is None:
                raise ValueError(
                    f"{image.path or 'the image'} has no pixel size or geotransform: "
                    "pass the size instead, as in transform(0.42)"
                )
            affine, unit, crs = image.affine, unit or image.unit, image.crs
        matrix = facing(as_matrix(affine, origin, in_pixels=self.affine is None), points)
        overall = matrix if self.affine is None else matrix @ self.affine
        return matrix, {"affine": overall, "_unit": unit, "_crs": crs}

    def _in_pixels(self) -> Self:
        """These points before any `transform`."""
        if self.affine is None:
            return self
        if (points := self._earlier.get("points")) is None:  # saved by an earlier release
            points = pixel_points(self.points, self.affine)
        return self._replaced({"points": points}, affine=None, _unit=None, _crs=None)

    def _pieces(
        self, origin: Ints, point_indices: Ints, offsets: Ints, closed: Bools, **frame: Any
    ) -> Self:
        """Curves through some of these points, each with the attributes of its `origin`."""
        columns = {
            name: column.take(
                point_indices if name == "points" or self._is_per_point(name) else origin, axis=0
            )
            for name, column in self._columns().items()
            if name != "offsets"
        }
        # A cut curve no longer encloses anything.
        is_whole = (point_indices[offsets[:-1]] == self.offsets[origin]) & (
            point_indices[offsets[1:] - 1] == self.offsets[origin + 1] - 1
        )
        parent = parents_among(self.parent, origin, closed | is_whole)
        columns |= {"offsets": offsets, "closed": closed, "parent": parent}
        return self._replaced(columns, **frame)

    def _check_drawn_on(self, image: Image) -> None:
        """Refuse curves whose points are not in this image's pixel coordinates."""
        if self.affine is not None:
            raise ValueError("the curves are no longer in pixels: call transform last")
        self._check_shape(image)

    def _check_shape(self, image: Image) -> None:
        if self.shape not in (None, image.shape):
            raise ValueError(f"the curves come from a {self.shape} image, not a {image.shape} one")

    @property
    def columns(self) -> Mapping[str, Array]:
        """The columns that `with_columns` added, by name. Each is also an attribute."""
        return MappingProxyType({name: getattr(self, name) for name in self._custom})

    # These two are not plain attributes, so that a user's column may have the same name.
    @cached_property
    def unit(self) -> str | None:
        """The unit of the coordinates, if `transform` was told one."""
        return self._unit

    @cached_property
    def crs(self) -> str | None:
        """The coordinate system, if `transform` was given a map."""
        return self._crs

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
        sign = np.sign(np.nan_to_num(self.signed_area)) * np.sign(determinant(self.affine))
        return read_only(np.asarray(sign, np.int64))

    @cached_property
    def _depths_and_holes(self) -> list[Ints]:
        return [read_only(column) for column in _core.depths_and_holes(self)]

    @property
    def depth(self) -> Ints:
        """How many curves of this result enclose each."""
        return self._depths_and_holes[0]

    @property
    def hole_of(self) -> Ints:
        """The index of the curve whose region each is a hole in, or -1.

        A closed curve is a hole in the innermost region around it if their polarities differ.
        Otherwise it bounds a region of its own.
        """
        return self._depths_and_holes[1]

    def __len__(self) -> int:
        return len(self.closed)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"Curves is immutable: cannot set {name}")

    def __getstate__(self) -> tuple[dict[str, Array], dict[str, Any]]:
        is_file = self._backdrop is not None and self._backdrop.address is not None
        backdrop = self._backdrop._replace(image=None) if self._backdrop and is_file else None
        return self._columns(), self._frame() | {"_backdrop": backdrop, "_earlier": self._earlier}

    def __setstate__(self, state: tuple[dict[str, Array], dict[str, Any]]) -> None:
        self._fill(state[0], **state[1])

    def __repr__(self) -> str:
        return (
            f"<Curves: {len(self)} curves, {self.closed.sum()} closed, {len(self.points)} points>"
        )


def _frame_of(image: Image) -> dict[str, Any]:
    return {"shape": image.shape, "_backdrop": Original.of(image)}
