"""What every reader gives: the planes of a file, and the pixels and facts of each."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from sureline._arrays import Array, Floats
from sureline._checks import image_size
from sureline._io.memory import fits


class Facts(NamedTuple):
    """What a file says of its pixels. `Image` explains each."""

    affine: Floats | None = None
    unit: str | None = None
    crs: str | None = None
    channel_names: tuple[str, ...] = ()


class Decoded(NamedTuple):
    pixels: Array
    """`(H, W)` or `(H, W, channels)`. Masked where the file says that there is no data."""
    has_alpha: bool | None
    """Whether the last channel is opacity. None for a bare array, which does not say."""
    facts: Facts = Facts()


class Planes(NamedTuple):
    """The images in an open file."""

    decode: Callable[[int], Decoded]
    positions: Sequence[dict[str, int]] = ({},)
    """Where each lies in the stack, as `Image.position` has it."""
    noun: str = "pages"
    companions: tuple[Path, ...] = ()
    """The other files of a set that is one stack, whichever of them is opened."""


def check_room(height: int, width: int, bytes_per_pixel: int) -> None:
    """Refuse what is too large before it is decoded: a small file may hold a vast image."""
    image_size((height, width))
    if not fits(height * width * bytes_per_pixel):
        raise MemoryError(f"its {height} x {width} pixels do not fit")


def upright(decoded: Decoded, orientation: object) -> Decoded:
    """Apply an EXIF or TIFF orientation."""
    pixels, has_alpha, facts = decoded
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
        if facts.affine is not None:  # pixel sizes, since a map is never turned
            facts = facts._replace(affine=facts.affine[[1, 0, 2]][:, [1, 0, 2]])
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return Decoded(pixels, has_alpha, facts)
