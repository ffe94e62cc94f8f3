"""The examples in the README and the manual run, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest
import sureline as sl

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def among_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")


@pytest.mark.usefixtures("among_examples")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page):
    names = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    for name, value in names.items():
        if name.startswith("test_"):
            value()


@pytest.mark.usefixtures("among_examples")
def test_the_commands_on_the_example_images_run():
    text = "".join(block for page in PAGES for block in blocks(page, "sh"))
    commands = re.findall(r"\bsureline (examples[^&\n]*)", text)
    assert commands
    for command in commands:
        arguments = shlex.split(command, comments=True)
        subprocess.run([sys.executable, "-m", "sureline", *arguments], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"^```.*?^```|`.*?`", "", page.read_text("utf-8"), flags=re.M | re.S)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in sl.__all__ if not re.search(rf"`{name}\b", reference)] == []
