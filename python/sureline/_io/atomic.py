"""Writing a file so that it is either whole or absent."""

import os
import re
import sys
from binascii import crc32
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

type PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error."""
    if (descriptor := _descriptor_named(path)) is not None:
        sys.stdout.flush()
        with open(descriptor, "wb", closefd=False) as stream:  # as the shell opened it
            yield stream
        return
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as stream:  # a pipe or a device must not be replaced
            yield stream
        return
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {os.fspath(path)}: its folder does not exist")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"cannot write {os.fspath(path)}: it is read-only")
    draft = target.with_name(f"{_draft_stem(target)}.{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # there may be no file yet, or no modes on this disk
                draft.chmod(target.stat().st_mode & 0o777)
            yield file
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def _descriptor_named(path: PathLike) -> int | None:
    name = os.path.abspath(path)
    if match := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", name):
        return int(match[1])
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(name)


def write(path: PathLike, chunks: Iterable[bytes]) -> None:
    with replacing(path) as file:
        file.writelines(chunks)


def write_or_return(path: PathLike | None, chunks: Iterable[bytes]) -> str | None:
    """Write UTF-8 text to `path`, or return it if there is none."""
    if path is None:
        return b"".join(chunks).decode()
    write(path, chunks)
    return None


def remove_drafts(paths: Iterable[Path]) -> None:
    """Delete what was being written of these files. Other processes' work is left alone."""
    stems = {target.with_name(_draft_stem(target)) for target in map(Path.resolve, paths)}
    for folder in {stem.parent for stem in stems}:
        for draft in folder.glob(".sureline-*.*.part"):
            if draft.with_name(draft.name.rsplit(".", 2)[0]) in stems:
                with suppress(OSError):
                    draft.unlink()


def _draft_stem(target: Path) -> str:
    """Short, since the target's own name may be as long as a name can be."""
    return f".sureline-{crc32(os.fsencode(target.name)):08x}"
