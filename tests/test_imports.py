"""Imports point one way, wherever they stand: in functions, under `TYPE_CHECKING` or in stubs."""

import ast
import inspect
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest
import sureline as sl

LAYERS = [
    *("_arrays", "_core", "_checks", "_tables", "_io", "_curves", "_steps", "_detectors"),
    *("_matching", "_calibration", "_cli", "scenes", "testing", "__init__", "__main__"),
]
"""Each imports only from itself and from those before it."""


def imports_under(root):
    """The modules of a package, each with those of them that it imports."""
    files = {}
    for path in [*root.rglob("*.py"), *root.rglob("*.pyi")]:
        parts = path.relative_to(root.parent).with_suffix("").parts
        files[".".join(parts).removesuffix(".__init__")] = path
    graph = {name: set() for name in files}
    for name, path in files.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{name} has a relative import"
                members = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[name] |= {member if member in files else node.module for member in members}
    return {name: imported & files.keys() for name, imported in graph.items()}


GRAPH = imports_under(Path(sl.__file__).parent)


def test_no_import_is_part_of_a_cycle():
    assert "sureline._arrays" in GRAPH["sureline._core"]
    TopologicalSorter(GRAPH).prepare()


def test_each_folder_imports_only_from_lower_ones():
    def layer(module):
        return LAYERS.index(f"{module}.__init__".split(".")[1])

    assert [(a, b) for a in GRAPH for b in GRAPH[a] if layer(b) > layer(a)] == []


def test_a_hidden_cycle_is_seen(tmp_path):
    (root := tmp_path / "package").mkdir()
    (root / "a.py").write_text("def f():\n    from package import b")
    (root / "b.pyi").write_text("if TYPE_CHECKING:\n    from package.a import f")
    with pytest.raises(CycleError):
        TopologicalSorter(imports_under(root)).prepare()


def test_every_public_signature_can_be_read():
    """Annotations are evaluated on demand, so one that only a type checker can resolve fails."""
    public = [getattr(sl, name) for name in sl.__all__]
    classes = [each for each in public if isinstance(each, type)]
    methods = [method for each in classes for _, method in inspect.getmembers(each)]
    for function in filter(inspect.isfunction, public + methods):
        inspect.signature(function)
