"""Edgels: local hypotheses that a contour passes through a point."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sureline import _core
from sureline._arrays import Array, Floats, read_only
from sureline._checks import whole_number

DEFAULT_SCALES = (2, 4, 8)

_DEFAULTS = {"width": 0.75, "scale": 0.0, "scale_width": 1.5, "likelihood": 0.0}


@dataclass(frozen=True, eq=False, repr=False)
class Edgels:
    """The vertices of an `EdgelGraph`, as one read-only array for each attribute.

    `Edgels(xy, theta, likelihood=...)` copies your own arrays. A number stands for all the edgels.
    """

    xy: Floats
    """`(n, 2)` positions as (column, row)."""
    theta: Floats
    """The tangent, `atan2(dy, dx)`. The brighter side is towards `theta + π/2`."""
    _: KW_ONLY
    width: Floats
    """The uncertainty of position: half the length of the segment τ across the edgel."""
    scale: Floats
    """The coordinate in scale space. From an image, about log₂√(blur² + ¼)."""
    scale_width: Floats
    """The uncertainty of `scale`. It must exceed the change of scale along every arc."""
    likelihood: Floats
    """Of two arcs that diverge, the one with the less likely edgel goes. Only the order matters."""
    blur: Floats
    """The deviation of the edge's Gaussian blur. This and the rest are NaN unless measured."""
    dark: Floats
    bright: Floats
    """The luminance on the two sides. An edge of colour alone has no sure brighter side, so it has
    an edgel each way round, and in one of them `bright` may be the lesser."""
    contrast: Floats
    """The difference between the two sides, as a root mean square over the channels."""
    residual: Floats
    """The root mean square of what the fit leaves, in the image's unit."""
    position_error: Floats
    """The standard error of the position across the edge."""
    window: Floats
    """Which of the detector's `scales` the edgel was fitted at."""

    def __init__(self, xy: ArrayLike, theta: ArrayLike, **attributes: ArrayLike) -> None:
        points = _numbers("xy", xy)
        points = points if points.size else points.reshape(0, 2)
        if points.ndim != 2 or points.shape[1] != 2:
            raise ValueError(f"xy must have shape (n, 2), not {points.shape}")
        names = [field.name for field in dataclasses.fields(self)][1:]
        if unknown := attributes.keys() - names:
            raise TypeError(f"edgels have no attribute {min(unknown)!r}, only {', '.join(names)}")
        given: dict[str, ArrayLike] = {**_DEFAULTS, "theta": theta, **attributes}
        vars(self)["xy"] = read_only(points)
        for name in names:
            values = _numbers(name, given.get(name, np.nan))
            if values.shape not in ((), (len(points),)):
                raise ValueError(
                    f"{name} must be a number, or one for each of {len(points)} edgels"
                )
            vars(self)[name] = read_only(values if values.ndim else np.full(len(points), values))

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, key: slice | Sequence[int] | Array) -> Self:
        """The edgels chosen by a slice, a mask or indices."""
        return type(self)(**{name: values[key] for name, values in vars(self).items()})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: read_only(values) for name, values in state.items()})

    def __repr__(self) -> str:
        return f"<Edgels: {len(self)}>"


def _numbers(name: str, values: ArrayLike) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return np.array(array, np.float64, order="C")


def checked_scales(scales: Iterable[int]) -> tuple[int, ...]:
    if not isinstance(scales, Iterable):
        raise TypeError(f"scales must be half-widths such as {DEFAULT_SCALES}, not {scales!r}")
    checked = tuple(whole_number("each of scales", s, 1, _core.MAX_EDGEL_SCALE) for s in scales)
    if not checked:
        raise ValueError(f"scales must hold at least one half-width, such as {DEFAULT_SCALES}")
    return checked
