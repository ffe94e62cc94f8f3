"""Opening an image file by its content, whatever its name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sureline._io.formats import pictures
from sureline._io.formats.decoded import Decoded, Planes
from sureline._io.formats.tiff import open_tiff

_READERS: list[tuple[bytes | tuple[bytes, ...], Callable[[BinaryIO], Planes]]] = [
    (b"\x89PNG", pictures.open_png),
    (b"\xff\xd8\xff", pictures.open_jpeg),
    ((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), open_tiff),
    ((b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"), pictures.open_jpeg_2000),
    ((b"P2", b"P3", b"P5", b"P6"), pictures.open_netpbm),
    (b"\x93NUMPY", pictures.open_npy),
]


@contextmanager
def opened(path: Path) -> Iterator[Planes]:
    """The planes of a file, each decoded on request. A bad file raises `ValueError`."""
    _quieten_libraries()
    with path.open("rb") as file:
        head = file.read(8)
        file.seek(0)
        read = next((r for magic, r in _READERS if head.startswith(magic)), pictures.open_other)
        with _naming(path):
            planes = read(file)

        def decode(index: int) -> Decoded:
            with _naming(path):
                return planes.decode(index)

        yield planes._replace(decode=decode)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):  # decoders divide by whatever the metadata holds
            yield
    except ImportError:
        raise
    except MemoryError as error:
        reason = f": {error}" if str(error) else ""
        raise MemoryError(f"there is not enough memory to read {path}{reason}") from error
    except Exception as error:  # decoders raise all kinds on damaged files
        raise ValueError(f"cannot read {path}: {error}") from error


@cache
def _quieten_libraries() -> None:
    """Their remarks reach a program that sets up logging, and otherwise no one."""
    import logging

    for library in "imagecodecs", "tifffile", "netpbmfile":
        logging.getLogger(library).addHandler(logging.NullHandler())
