"""Finding the images that a command means."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from sureline._cli.record import Records

_IMAGE_SUFFIXES = {
    *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".npy"),
    *(".tif", ".tiff", ".btf", ".tf2", ".tf8", ".stk", ".lsm"),
    *(".jp2", ".j2k", ".j2c", ".jpf", ".jpx", ".pbm", ".pgm", ".ppm", ".pnm", ".pfm"),
    *(".bmp", ".gif", ".webp", ".avif", ".tga", ".qoi"),
}


class UsageError(Exception):
    """A command that cannot be carried out as given."""


def expanded(inputs: Sequence[Path]) -> list[Path]:
    """With patterns replaced by what they match, which shells on Windows leave undone."""
    return [
        path
        for given in inputs
        for path in (
            not given.exists() and sorted(map(Path, glob.glob(str(given), recursive=True)))
        )
        or [given]
    ]


def images_in(inputs: Sequence[Path], target: Path, records: Records) -> dict[Path, Path]:
    """Each image once, with its name within the folder that it was found through."""
    found: dict[str, tuple[Path, Path]] = {}
    for given in inputs:
        root = given if given.is_dir() else given.parent
        images = list(_images_under(given, target, records)) if given.is_dir() else [given]
        if not images:
            raise UsageError(f"there are no images in {given}")
        for image in images:
            found.setdefault(os.path.abspath(image), (image, image.relative_to(root)))
    return dict(found.values())


def _images_under(folder: Path, target: Path, records: Records) -> Iterator[Path]:
    """Links are followed, but no folder is entered twice. Results under `target` are no images."""

    def fail(error: OSError) -> None:
        raise error

    entered = set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        if (place := Path(parent).resolve()) in entered:
            folders.clear()
            continue
        entered.add(place)
        visible = (name for name in folders if not name.startswith("."))
        folders[:] = sorted(visible, key=lambda name: (Path(parent, name).is_symlink(), name))
        may_hold_results = place.is_relative_to(target.resolve())
        for name in sorted(files):
            path = Path(parent, name)
            is_image = path.suffix.lower() in _IMAGE_SUFFIXES and not name.startswith(".")
            if is_image and not (may_hold_results and records.origins(path)):
                yield path
