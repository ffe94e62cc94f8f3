"""A record of what the command wrote, by which it knows its own files from everyone else's.

Each folder of results has a hidden file with a line of JSON for each. The line is added before the
result takes its place, so no kill can leave a result without one. It holds a digest of the bytes,
so it says nothing of a file that has since been edited or replaced.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from sureline._io.atomic import replacing
from sureline._io.formats.geotiff import sidecars

RECORD = ".sureline-record"


class Origin(NamedTuple):
    """What a result was made from."""

    source: str
    """The image's absolute path."""
    content: str
    """A digest of the image."""
    recipe: str
    """A digest of the release and the options."""


class Entry(NamedTuple):
    name: str
    digest: str
    origin: Origin
    is_plane: bool


def digest_of(chunks: Iterable[bytes], also: Callable[[bytes], object] = len) -> str:
    """`also` is given each chunk on the way."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
        also(chunk)
    return digest.hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return digest_of(iter(lambda: file.read(2**20), b""))


def image_digest(files: tuple[Path, ...]) -> str:
    """Of their bytes, since copying a file may keep its size and its date."""
    return digest_of(file_digest(each).encode() for each in (*files, *sidecars(files[0])))


class _Folder:
    def __init__(self, path: Path) -> None:
        self.by_name: defaultdict[str, list[Entry]] = defaultdict(list)
        self.planes_by_source: defaultdict[str, list[Entry]] = defaultdict(list)
        record = path / RECORD
        for line in record.read_bytes().splitlines() if record.is_file() else ():
            with suppress(ValueError, TypeError):  # a kill may have cut a line short
                name, digest, origin, is_plane = json.loads(line)
                self.add(Entry(name, digest, Origin(*origin), is_plane))

    def add(self, entry: Entry) -> None:
        self.by_name[entry.name].append(entry)
        if entry.is_plane:
            self.planes_by_source[entry.origin.source].append(entry)


class Records:
    """Those of all folders, each read once. Several threads may use them."""

    def __init__(self) -> None:
        self._folders: dict[Path, _Folder] = {}
        self._lock = Lock()

    def _of(self, folder: Path) -> _Folder:
        with self._lock:
            if folder not in self._folders:
                self._folders[folder] = _Folder(folder)
            return self._folders[folder]

    def names(self, path: Path) -> bool:
        """Whether a result of this name was ever written."""
        return bool(self._of(path.parent).by_name.get(path.name))

    def origins(self, path: Path) -> list[Origin]:
        """All that gave exactly this file. There is none if it is not ours as it stands."""
        if not (self.names(path) and path.is_file()):
            return []
        digest, entries = file_digest(path), self._of(path.parent).by_name[path.name]
        return [entry.origin for entry in entries if entry.digest == digest]

    def write(self, path: Path, chunks: Iterable[bytes], origin: Origin, is_plane: bool) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = self._of(path.parent)
        with replacing(path) as file:
            entry = Entry(path.name, digest_of(chunks, file.write), origin, is_plane)
            with self._lock:
                if entry not in folder.by_name[path.name]:
                    with (path.parent / RECORD).open("ab") as record:
                        record.write(b"\n" + json.dumps(entry).encode())
                    folder.add(entry)

    def remove_lost_planes(self, folder: Path, origin: Origin, planes: set[str]) -> None:
        """Delete our results for planes that a stack no longer has. `planes` are its stems now."""
        for entry in list(self._of(folder).planes_by_source.get(origin.source, ())):
            path, stem = folder / entry.name, entry.name.removesuffix(".points.csv")
            stem = Path(stem).stem if stem == entry.name else stem
            is_lost = stem not in planes and entry.origin.content != origin.content
            if is_lost and path.name == entry.name and entry.origin in self.origins(path):
                path.unlink()
