"""The command `sureline`."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import roifile
import sureline as sl
import tifffile
from PIL import Image
from support.command import files_in, refusal, run, save
from support.curves import disc
from sureline._cli.formats import FORMATS
from sureline._cli.main import main
from sureline._detectors.presets import DETECTORS
from sureline._io.atomic import replacing


@pytest.mark.parametrize("name", [name for name, kind in DETECTORS.items() if kind._finds_curves])
def test_it_gives_what_the_library_gives(name, capsys):
    save("a.png")
    assert run(f"a.png -o a.npz -d {name} --eps 0.01") == 0
    expected = DETECTORS[name]().with_eps(0.01)("a.png")
    np.testing.assert_equal(sl.Curves.load("a.npz")._columns(), expected._columns())
    assert capsys.readouterr() == ("1 curve in 1 image\n", "")


def test_every_format_is_written_and_may_be_written_again():
    save("é & a.PNG")
    Image.new("L", (9, 9)).save("flat.png")
    for _ in range(2):
        assert main([".", "-o", "out", "-d", "boundaries", "-f", ",".join(FORMATS)]) == 0
    assert len(files_in("out")) == 2 * len(FORMATS)
    stem = "out/é & a"
    assert len(ElementTree.parse(stem + ".svg").findall(".//{*}path")) == 1
    assert np.asarray(Image.open(stem + ".png"))[20, 70].tolist() == [200, 200, 200]
    assert len(json.loads(Path(stem + ".geojson").read_text())["features"]) == 1
    assert pd.read_csv(stem + ".csv").image.tolist() == ["é & a.PNG"]
    assert pd.read_csv(stem + ".points.csv").x.mean() == pytest.approx(70, abs=0.2)
    assert tifffile.imread(stem + ".tif")[20, [10, 70]].tolist() == [0, 1]
    assert len(roifile.roiread(stem + ".zip")) == len(sl.Curves.load(stem + ".npz")) == 1


def test_a_folder_gives_one_svg_per_image_in_the_same_layout():
    save("in/a.png", "in/day 2/a.JPG", "in/v1.2.tif", "in/.hidden.png", "other/b.bmp")
    Path("in/notes.txt").write_text("not an image")
    assert run("in other/b.bmp in/a.png -o out") == 0
    assert files_in("out") == ["a.svg", "b.svg", "day 2/a.svg", "v1.2.svg"]


def test_images_with_one_stem_get_different_outputs():
    images = {"x/a.png": 20, "x/a.bmp": 30, "y/a.png": 40, "x/B.png": 50, "x/b.tif": 60}
    for name, x in images.items():
        save(name, x=x)
    assert run("x y -o out -f csv") == 0
    found = {name: round(pd.read_csv("out/" + name).centroid_x[0]) for name in files_in("out")}
    names = ["x/a.png.csv", "a.bmp.csv", "y/a.png.csv", "B.png.csv", "b.tif.csv"]
    assert found == dict(zip(names, images.values(), strict=True))


def test_bad_files_are_named_and_the_rest_are_done(capsys):
    save("in/a.png", "in/z.png")
    Path("in/cut.png").write_bytes(Path("in/a.png").read_bytes()[:150])
    Path("in/text.jpg").write_text("not an image")
    np.save("in/stack.npy", np.zeros((3, 10, 11)))
    assert run("in gone.png -o out") == 1
    assert files_in("out") == ["a.svg", "z.svg"]
    output, errors = capsys.readouterr()
    names = ["cut.png", "stack.npy", "text.jpg", "gone.png"]
    assert [line.count(n) for line, n in zip(errors.splitlines(), names, strict=True)] == [1] * 4
    assert output.endswith("2 images, 4 failed\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.png -o a.png", "a.png is an input"),
        ("a.png -o link.png --overwrite", "link.png is an input"),
        (". -o . -f png", "is an input"),
        ("a.png -o b.png", "b.png was not written by sureline"),
        ("a.png b.png -o c.svg", "give a folder"),
        ("a.png -o c.svg -f csv", "give a folder"),
        ("a.png -o c.pdf", "must end in one of"),
        ("a.png -o out -f pdf", "not among"),
        ("a.png -o out --eps 0", "eps must be positive"),
        ("a.png -o out -j 0", "not a positive"),
        ("empty -o out", "no images in empty"),
    ],
)
def test_a_bad_command_changes_nothing(line, message, capsys):
    save("a.png", "b.png")
    os.link("a.png", "link.png")
    os.mkdir("empty")
    assert message in refusal(line, capsys)


def test_other_files_are_replaced_on_request():
    save("a.png")
    Path("a.svg").write_text("my drawing")
    assert run("a.png -o a.svg --overwrite") == 0
    assert "<path" in Path("a.svg").read_text()


def test_results_beside_the_images_are_not_taken_for_images():
    save("in/a.jpg")
    for _ in range(2):
        assert run("in -o in -f png,labels") == 0
    assert files_in("in") == ["a.jpg", "a.png", "a.tif"]


def test_resuming_does_only_what_is_missing_or_stale(capsys):
    save("in/done.png", "in/missing.png", "in/stale.png")
    run("in -o out -q")
    os.remove("out/missing.svg")
    stale = Path("out/stale.svg").read_bytes()
    save("in/stale.png", x=30)
    done = os.stat("out/done.svg")
    assert run("in -o out --resume") == 0
    assert capsys.readouterr().out.endswith("2 images, 1 already done\n")
    assert os.stat("out/done.svg").st_mtime_ns == done.st_mtime_ns
    assert Path("out/stale.svg").read_bytes() != stale
    assert os.path.exists("out/missing.svg")


def test_progress_is_shown_on_a_terminal(capsys, monkeypatch):
    save("a.png", "b.png")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run(". -o out")
    assert "2/2" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.usefixtures("ctrl_c_works")
@pytest.mark.parametrize(("stop", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_batch_stopped_midway_leaves_whole_files_and_resumes(stop, status):
    os.mkdir("in")
    Image.fromarray(np.tile(disc(70), (6, 3))).save("in/0.png")
    for index in range(1, 120):
        os.link("in/0.png", f"in/{index}.png")
    line = "in -o out -d boundaries"
    with subprocess.Popen([sys.executable, "-m", "sureline", *line.split()]) as process:
        while process.poll() is None and not os.path.exists("out/0.svg"):
            time.sleep(0.002)
        process.send_signal(getattr(signal, stop))
    assert process.returncode == status
    written = list(Path("out").glob("*.svg"))
    assert 0 < len(written) < 120
    assert {len(ElementTree.parse(path).findall(".//{*}path")) for path in written} == {18}
    assert run(line + " --resume") == 0
    assert files_in("out") == sorted(f"{index}.svg" for index in range(120))


def test_resuming_clears_what_a_kill_left_of_its_own_outputs_only():
    save("a.png")
    os.mkdir("out")
    die_writing = "import os, sureline._io.atomic as a\nwith a.replacing('out/a.svg'): os._exit(0)"
    subprocess.run([sys.executable, "-c", die_writing], check=True)
    assert [Path(name).suffix for name in files_in("out")] == [".part"]
    with replacing("out/b.svg"):
        assert run("a.png -o out --resume") == 0
    assert files_in("out") == ["a.svg", "b.svg"]
