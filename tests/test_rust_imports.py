"""The Rust crates' imports point one way too, and the code map names what is there."""

import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    *(["error"], ["runtime"], ["geometry"], ["curves", "image", "edge_model"]),
    *(["level_lines", "edgels", "outlines", "particles"], ["steps"]),
    ["matching", "shapes", "export"],
]
"""Each folder imports only from itself and from earlier lists."""


class Crate:
    """Modules and the items in them are tuples of names."""

    def __init__(self, root):
        self.code = {}
        for path in root.rglob("*.rs"):
            names = path.relative_to(root).with_suffix("").parts
            code = re.sub(r"//.*", "", path.read_text("utf-8")).split("\nmod tests {")[0]
            self.code[names[:-1] if names[-1] in ("mod", "lib") else names] = code

    def paths(self, module, code):
        """Those in some code that lead into this crate."""
        while group := re.search(r"([\w:]+::)\{([^{}]*)\}", code):
            members = (group[1] + member.strip() for member in group[2].split(","))
            code = code.replace(group[0], " ".join(members))
        for path in re.findall(r"\w+(?:::[\w*]+)+", code):
            first, *rest = path.split("::")
            starts = {"crate": (), "self": module, "super": module[:-1]}
            if (start := starts.get(first, (*module, first))) in self.code:
                yield (*start, *rest)

    def home(self, item):
        """The module that defines an item, past those that only pass it on."""
        module = next(item[:k] for k in range(len(item), -1, -1) if item[:k] in self.code)
        passed_on = " ".join(re.findall(r"pub use [^;]+", self.code[module]))
        for other in self.paths(module, passed_on) if module != item else ():
            name = item[len(module)]
            if other[-1] == name and other != item:
                return self.home(other)
            if other[-1] == "*" and re.search(rf"pub \w+ {name}\b", self.code[other[:-1]]):
                return other[:-1]
        return module

    def imports(self):
        used = {m: re.sub(r"pub use [^;]+", "", code) for m, code in self.code.items()}
        return {m: {*map(self.home, self.paths(m, code))} - {m, ()} for m, code in used.items()}


@pytest.mark.parametrize("crate", ["core", "bindings"])
def test_no_import_is_part_of_a_cycle(crate):
    graph = Crate(ROOT / "rust" / crate / "src").imports()
    assert sum(map(len, graph.values())) > len(graph)
    TopologicalSorter(graph).prepare()


def test_each_folder_imports_only_from_lower_ones():
    layer = {name: rank for rank, names in enumerate(LAYERS) for name in names}
    graph = Crate(ROOT / "rust/core/src").imports()
    pairs = {(a[0], b[0]) for a in graph for b in graph[a] if a[0] != b[0]}
    assert ("edgels", "image") in pairs
    assert [(a, b) for a, b in pairs if layer[b] >= layer[a]] == []


def test_a_cycle_through_a_re_export_is_seen(tmp_path):
    (tmp_path / "lib.rs").write_text("pub use self::a::A;")
    (tmp_path / "a.rs").write_text("use crate::{Other, b::{B, C}};")
    (tmp_path / "b.rs").write_text("fn f() { crate::A::new() }")
    with pytest.raises(CycleError):
        TopologicalSorter(Crate(tmp_path).imports()).prepare()


def test_the_code_map_has_every_folder_and_no_missing_file():
    text = (ROOT / "docs/code-map.md").read_text("utf-8")
    named = set(re.findall(r"`([\w/.]+(?:/|\.rs|\.pyi?))`", text))
    sources = [ROOT / top for top in ("rust", "python", "tests", "tools", "benchmarks", "docs")]
    paths = [p.as_posix() + "/" * p.is_dir() for top in sources for p in [top, *top.rglob("*")]]
    paths.append("/fuzz/")
    assert [name for name in named if not any(p.endswith(f"/{name}") for p in paths)] == []
    for top in "rust/core/src", "python/sureline":
        folders = {f"{p.name}/" for p in (ROOT / top).iterdir() if p.is_dir()}
        assert folders - named <= {"__pycache__/"}
