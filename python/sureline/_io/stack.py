"""Reading a file with all that it says of itself: one image, or the planes of a stack."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import overload

from sureline._io.atomic import PathLike
from sureline._io.files import opened
from sureline._io.image import Address, Image, plane_of, read_at


def read(path: PathLike) -> Image:
    """An image file, with its channels, no-data, pixel size and place on the map."""
    return read_at(Address(Path(path).absolute()))


def read_stack(path: PathLike) -> Sequence[Image]:
    """The planes of a time or z stack, in the file's order, each with all its channels.

    A plane is decoded only when it is asked for, and its `position` says which it is. A file of one
    image is a stack of one.
    """
    with opened(file := Path(path).absolute()) as planes:
        return Stack(file, range(len(planes.positions)))


@dataclass(frozen=True)
class Stack(Sequence[Image]):
    """Some planes of a file, which is open only while they are read."""

    path: Path
    planes: range

    def __len__(self) -> int:
        return len(self.planes)

    @overload
    def __getitem__(self, key: int) -> Image: ...
    @overload
    def __getitem__(self, key: slice) -> Stack: ...
    def __getitem__(self, key: int | slice) -> Image | Stack:
        if isinstance(key, slice):
            return replace(self, planes=self.planes[key])
        if not -len(self) <= key < len(self):
            raise IndexError(f"there is no plane {key} among {len(self)}")
        return read_at(Address(self.path, self.planes[key]))

    def __iter__(self) -> Iterator[Image]:
        with opened(self.path) as planes:
            for index in self.planes:
                yield plane_of(planes, Address(self.path, index))
