"""Running the command in the current folder."""

from pathlib import Path

import pytest
from PIL import Image
from support.curves import disc
from sureline._cli.main import main
from sureline._cli.record import RECORD


def save(*names, x=70):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(disc(x)).save(name)


def files_in(folder, but=RECORD):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != but)
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def run(line):
    return main(line.split())


def refusal(line, capsys):
    """The message of a command that must stop before it changes anything."""
    before = {name: Path(name).read_bytes() for name in files_in(".", but=None)}
    with pytest.raises(SystemExit, match="2"):
        run(line)
    assert {name: Path(name).read_bytes() for name in files_in(".", but=None)} == before
    return capsys.readouterr().err
