"""What all sets of shapes share: their columns, tables, transforms and drawings."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from sureline._arrays import Array, Floats, read_only
from sureline._curves.affine import Origin, mapped_points
from sureline._curves.base import CurveArrays
from sureline._curves.export import csv, geo, plot, png, svg
from sureline._curves.export.backdrop import file_name
from sureline._curves.export.plot import _Axes
from sureline._curves.shapes.errors import Estimate, propagated
from sureline._io.atomic import PathLike, write_or_return
from sureline._io.image import Image

_QUALITIES = ("share", "coverage", "residual", "form_error", "log10_nfa")


class ShapeSet(ABC):
    """Immutable shapes of one kind. Each attribute is an array with a row for each shape.

    Indexing works as in NumPy: an integer gives one shape, whose attributes have no first axis.
    A shape that its points did not settle is a row of NaN.
    """

    _NOUN: ClassVar[str]
    _POINTS: ClassVar[int] = 1
    """How many points (x, y) the parameters start with."""

    share: Floats
    """The share of the edge's points that the fit used. The others strayed from the shape."""
    coverage: Floats
    """The share of the shape that those points cover."""
    residual: Floats
    """The root mean square of their distances from it."""
    form_error: Floats
    """The width of the band that holds them all: straightness, or roundness."""
    log10_nfa: Floats
    """log₁₀ of the number of false alarms: the lower, the surer."""
    covariance: Floats
    """That of the parameters which each kind of shape lists."""
    _parameters: Floats
    _polarity: Floats
    _frame: CurveArrays
    """No curves, but the image and the coordinate system."""

    def __init__(self) -> None:
        raise TypeError(f"a {type(self).__name__} comes from a detector, a gauge or Curves.fit")

    @classmethod
    def _found(cls, found: Mapping[str, Array], frame: CurveArrays) -> Self:
        """Wrap the core's arrays."""
        private = {"parameters", "polarity"}
        return cls._of({"_" * (k in private) + k: v for k, v in found.items()}, frame._emptied())

    @classmethod
    def _of(cls, columns: Mapping[str, Array], frame: CurveArrays) -> Self:
        shapes = cls.__new__(cls)
        shapes.__setstate__((columns, frame))
        return shapes

    def __getstate__(self) -> tuple[Mapping[str, Array], CurveArrays]:
        return self._columns(), self._frame

    def __setstate__(self, state: tuple[Mapping[str, Array], CurveArrays]) -> None:
        columns = {name: read_only(np.asarray(column))[()] for name, column in state[0].items()}
        vars(self).update(columns, _frame=state[1])

    def _columns(self) -> dict[str, Array]:
        return {name: column for name, column in vars(self).items() if name != "_frame"}

    @property
    def _estimate(self) -> Estimate:
        return Estimate(self._parameters, self.covariance)

    def _rows(self) -> Self:
        """With a first axis, even if this is one shape."""
        if self._parameters.ndim > 1:
            return self
        return self._of({k: np.asarray(v)[None] for k, v in self._columns().items()}, self._frame)

    def _tied_to(self, image: Image) -> Self:
        return self._of(self._columns(), self._frame._tied_to(image))

    def _shifted(self, by: tuple[int, int], **frame: Any) -> Self:
        parameters = self._parameters.copy()
        parameters[..., : 2 * self._POINTS] += by * self._POINTS
        moved = self._columns() | {"_parameters": parameters}
        return self._of(moved, self._frame._reframed(**frame))

    @abstractmethod
    def _measures(self) -> dict[str, Array]:
        """The columns of the table that belong to this kind."""

    @abstractmethod
    def _traces(self) -> Floats:
        """For each shape, as many points along it: `(n, k, 2)`."""

    def _mapped(self, matrix: Floats, parameters: Floats) -> Floats:
        return projected(parameters.reshape(-1, 2), matrix).reshape(parameters.shape)

    def _stretches(self, matrix: Floats) -> dict[str, Array]:
        """The columns other than the parameters that a map changes."""
        middle = self._parameters[..., :2]
        scale = np.sqrt(np.abs(np.linalg.det(np.nan_to_num(jacobian(middle, matrix)))))
        return {"residual": self.residual * scale, "form_error": self.form_error * scale}

    @property
    def shape(self) -> tuple[int, int] | None:
        """The height and width of the image that the shapes were found in."""
        return self._frame.shape

    @property
    def affine(self) -> Floats | None:
        """The 3×3 map from that image's pixel centres. None until `transform`."""
        return self._frame.affine

    @property
    def unit(self) -> str | None:
        """The unit of the coordinates, if `transform` was told one."""
        return self._frame.unit

    def transform(
        self, affine: Any, *, origin: Origin | None = None, unit: str | None = None
    ) -> Self:
        """These shapes and their errors in other coordinates, given as for `Curves.transform`."""
        points = self._outlines().points
        matrix, frame = self._frame._mapping(affine, origin, unit, points)
        moved = propagated(partial(self._mapped, matrix), self._estimate)
        changed = {"_parameters": moved.values, "covariance": moved.covariance}
        columns = self._columns() | changed | self._stretches(matrix)
        return self._of(columns, self._frame._reframed(**frame))

    def table(self) -> dict[str, Array]:
        """One row for each shape, as a dict of columns that `pandas.DataFrame` takes."""
        rows = self._rows()
        qualities = {name: getattr(rows, name) for name in _QUALITIES}
        return {self._NOUN: np.arange(len(rows), dtype=np.int64), **rows._measures(), **qualities}

    def _outlines(self, *, described: bool = False) -> CurveArrays:
        """A polyline for each shape that is not void, whose `source` is its row."""
        rows, affine = self._rows(), self.affine
        traces = rows._traces()
        kept = np.flatnonzero(np.isfinite(traces).all(axis=(1, 2)))
        points = traces[kept].reshape(-1, 2)
        table = rows.table() if described else {}
        custom = {k: v[kept] for k, v in table.items() if not hasattr(self._frame, k)}
        columns = {
            "points": points,
            "offsets": np.arange(len(kept) + 1, dtype=np.int64) * traces.shape[1],
            "closed": np.full(len(kept), self._NOUN in ("circle", "ellipse")),
            "parent": np.full(len(kept), -1, np.int64),
            "source": kept,
            "log10_nfa": rows.log10_nfa[kept],
        }
        earlier = {} if affine is None else {"points": mapped_points(points, np.linalg.inv(affine))}
        frame = self._frame._frame() | {
            "_custom": dict.fromkeys(custom, False),
            "_earlier": earlier,
        }
        return self._frame._of(columns | custom, **frame)

    def plot(self, ax: _Axes | None = None, **options: Any) -> _Axes:
        """Draw the shapes over their image, with the options of `Curves.plot`."""
        outlines, by = self._outlines(), options.get("color_by")
        if by is not None:
            values = np.asarray(self.table()[by] if isinstance(by, str) else by)
            options["color_by"] = values[outlines.source]
        return plot.plot(outlines, ax, **options)

    def to_svg(self, path: PathLike | None = None, **options: Any) -> str | None:
        """Write an overlay, or return its text, with the options of `Curves.to_svg`."""
        return svg.to_svg(self._outlines(), path, **options)

    def to_png(self, path: PathLike, **options: Any) -> None:
        """Write an overlay, with the options of `Curves.to_png`."""
        png.to_png(self._outlines(), path, **options)

    def to_geojson(self, path: PathLike | None = None, *, crs: object = None) -> str | None:
        """Write each shape's outline, with its row of the table as properties."""
        return geo.to_geojson(self._outlines(described=True), path, crs=crs)

    def to_csv(self, path: PathLike | None = None) -> str | None:
        """Write `table()`, or return the text if there is no `path`."""
        constants = {"unit": self.unit, "image": file_name(self._frame)}
        return write_or_return(path, csv.encoded(self.table(), constants))

    def _repr_html_(self) -> str:
        return png.to_html(self._outlines(), repr(self))

    def __len__(self) -> int:
        if self._parameters.ndim == 1:
            raise TypeError(f"this is one {self._NOUN}, so it has no length and no items")
        return len(self._parameters)

    def __bool__(self) -> bool:
        return bool(self._parameters.size)

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: int | np.integer[Any] | slice | Sequence[int] | Array) -> Self:
        chosen = np.arange(len(self))[key]
        if chosen.ndim > 1:
            raise IndexError("shapes are chosen by an integer, a slice, or a 1-D mask or indices")
        return self._of({k: column[chosen] for k, column in self._columns().items()}, self._frame)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable: cannot set {name}")

    def __repr__(self) -> str:
        if self._parameters.ndim > 1:
            return f"<{type(self).__name__}: {len(self)} {self._NOUN}{'s' * (len(self) != 1)}>"
        measures = self._rows()._measures()
        shown = (
            f"{name} = {column[0]:.6g} ± {measures[f'{name}_error'][0]:.2g}"
            for name, column in measures.items()
            if f"{name}_error" in measures
        )
        return f"<{self._NOUN}: {', '.join(shown)}>"


def projected(points: Floats, matrix: Floats) -> Floats:
    """Points of shape `(..., 2)` under a homography. NaN stays NaN."""
    mapped = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def jacobian(points: Floats, matrix: Floats) -> Floats:
    """The homography's derivative at each point: `(..., 2, 2)`."""
    weights = np.asarray(points @ matrix[2, :2] + matrix[2, 2])[..., None, None]
    return np.asarray(
        (matrix[:2, :2] - projected(points, matrix)[..., None] * matrix[2, :2]) / weights
    )


def with_errors(**estimates: tuple[Floats, Floats]) -> dict[str, Array]:
    """Columns of a table: each value, followed by its standard error."""
    return {
        name + suffix: column
        for name, pair in estimates.items()
        for suffix, column in zip(("", "_error"), pair, strict=True)
    }
