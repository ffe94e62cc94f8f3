"""What the command does to each image: its options, as one value."""

from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from sureline._arrays import Array, Bools
from sureline._curves.curves import Curves
from sureline._curves.shapes.base import ShapeSet
from sureline._detectors.detector import Detector
from sureline._io.image import Image
from sureline._io.original import Original

POLARITIES = {"bright": 1, "dark": -1}


class Result(NamedTuple):
    curves: Curves
    image: Image
    """With all its channels."""
    rows: Bools
    """The curves that were asked for. The others are only their holes."""
    fill: bool
    is_scaled_by_file: bool
    shapes: ShapeSet | None = None
    """If these were asked for, `curves` are their outlines."""

    def unscaled(self) -> Curves:
        """In pixels, unless the command itself gave their size."""
        return self.curves._in_pixels() if self.is_scaled_by_file else self.curves

    def on_map(self) -> Curves:
        """GeoJSON names no unit, and a microscope's programs read it as pixels."""
        is_map = self.image.crs is not None or self.image.unit is None
        curves = self.curves
        if self.shapes is not None:
            curves = cast(Curves, self.shapes._outlines(described=True))
        return curves._in_pixels() if self.is_scaled_by_file and not is_map else curves

    def counts(self) -> tuple[int, int]:
        """The rows of the table, and the objects among them."""
        if self.shapes is not None:
            return len(self.shapes), int(self.curves.closed.sum())
        is_object = self.curves.closed & (self.curves.hole_of < 0)
        return int(self.rows.sum()), int((is_object & self.rows).sum())

    def table(self) -> dict[str, Array]:
        if self.shapes is not None:
            return self.shapes.table()
        columns = self.curves.table(intensity=self.image)
        return {name: column[self.rows] for name, column in columns.items()}


@dataclass(frozen=True)
class Recipe:
    detector: Detector[Any]
    fit: str | None
    channel: str | None
    polarity: str | None
    min_area: float | None
    max_area: float | None
    min_length: float | None
    max_depth: int | None
    pixel_size: tuple[float, str | None] | None
    pixels: bool
    fill: bool

    def __call__(self, image: Image) -> Result:
        seen = self._channel_of(image)
        found, shapes = self._placed(self.detector(seen), image), None
        if isinstance(found, ShapeSet):
            shapes = found[self._filtered(cast(Curves, found._outlines())).source]
        else:
            curves = self._filtered(found)._tied_to(seen)  # numbered afresh, as its labels are
            if self.fit is not None:
                shapes = curves[self._is_asked_for(curves)].fit(self.fit)
        if shapes is not None:
            curves = cast(Curves, shapes._outlines())
        # With the pixels at hand, the file is decoded only once.
        curves = curves._reframed(_backdrop=Original.of(seen)._replace(image=seen._detached()))
        is_scaled_by_file = self.pixel_size is None
        return Result(
            curves, image, self._is_asked_for(curves), self.fill, is_scaled_by_file, shapes
        )

    def _channel_of(self, image: Image) -> Image:
        if (key := self.channel) is None:
            return image
        return image.channel(
            int(key) if key.isdecimal() and key not in image.channel_names else key
        )

    def _placed(self, curves: Curves | ShapeSet, image: Image) -> Curves | ShapeSet:
        if self.pixel_size is not None:
            return curves.transform(self.pixel_size[0], unit=self.pixel_size[1])
        return curves if self.pixels or image.affine is None else curves.transform(image)

    def _filtered(self, curves: Curves) -> Curves:
        """A hole that is too small or too deep is filled, but not one of the other polarity."""
        keep = np.ones(len(curves), bool)
        for values, least, most in [
            (curves.area, self.min_area, self.max_area),
            (curves.length, self.min_length, None),
            (curves.depth, None, self.max_depth),
        ]:
            keep &= True if least is None else values >= least
            keep &= True if most is None else values <= most
        curves = curves if keep.all() else curves[keep]
        if self.polarity is None:
            return curves
        asked = self._is_asked_for(curves)
        is_hole = (curves.polarity != 0) & (curves.parent >= 0) & asked[curves.parent]
        return curves[np.flatnonzero(asked | is_hole)]

    def _is_asked_for(self, curves: Curves) -> Bools:
        if self.polarity is None:
            return np.ones(len(curves), bool)
        return np.asarray(curves.polarity == POLARITIES[self.polarity])
