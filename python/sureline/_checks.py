"""Checks of users' parameters, with messages that name the cause."""

import math
from numbers import Integral, Real
from typing import Any

from sureline import _core


def finite_number(name: str, value: object) -> float:
    if not math.isfinite(number := _number(name, value)):
        raise ValueError(f"{name} must be finite, not {value!r}")
    return number


def positive_number(name: str, value: object) -> float:
    if not 0 < (number := _number(name, value)) < math.inf:
        raise ValueError(f"{name} must be positive and finite, not {value!r}")
    return number


def _number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value!r}")
    return int(value)


def one_of(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def image_size(shape: tuple[int, ...]) -> None:
    """Refuse a height, width and maybe channels that are empty or too large to allocate."""
    if 0 in shape:
        raise ValueError(f"the image is empty: its height, width and channels are {shape}")
    if shape[0] * shape[1] > _core.MAX_PIXELS:
        raise ValueError(
            f"the image is too large: {shape[0]} x {shape[1]} is past the limit of "
            f"{_core.MAX_PIXELS:,} pixels; crop it or reduce it"
        )


def image_shape(shape: Any) -> tuple[int, int]:
    if not hasattr(shape, "__len__") or len(shape) != 2:
        raise ValueError(f"shape must be (height, width), not {shape!r}")
    height, width = (whole_number("shape", side, 1, _core.MAX_PIXELS) for side in shape)
    image_size((height, width))
    return height, width
