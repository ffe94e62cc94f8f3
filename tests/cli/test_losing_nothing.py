"""Repeating and resuming lose no file of the user's, and pass off no stale result."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from support.command import files_in, refusal, run, save
from support.curves import disc
from sureline._cli.formats import FORMATS
from sureline._cli.record import RECORD
from sureline._cli.run import Run


def centres(path):
    return pd.read_csv(path).centroid_x.round().tolist()


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_that_looks_like_a_result_or_was_edited_is_kept(name, capsys):
    save("a.jpg")
    run(f"a.jpg -o out -f {name}")
    result = Path("out", "a" + FORMATS[name].suffix)
    os.mkdir("mine")
    shutil.copy(result, "mine")
    assert "not written by sureline" in refusal(f"a.jpg -o mine -f {name}", capsys)
    result.write_bytes(result.read_bytes() + b"\n")
    for options in "", "--resume":
        assert "has been edited" in refusal(f"a.jpg -o out -f {name} {options}", capsys)


def test_a_users_table_or_counts_are_kept(capsys):
    save("in/a.png")
    Path("all.counts.csv").write_text("mine")
    assert "all.counts.csv was not written" in refusal("in -o all.csv", capsys)


def test_another_folders_image_of_the_same_name_replaces_nothing(capsys):
    save("x/img.png", x=20)
    save("y/img.png", x=60)
    run("x -o out")
    for options in "", "--resume":
        assert "result of another image" in refusal(f"y -o out {options}", capsys)
    os.rename("x", "moved")
    assert run("moved -o out") == 0


def test_resuming_with_other_options_does_the_work_again():
    save("a.png")
    for options, x in ("", 70), ("--pixel-size 2", 140), ("", 70):
        assert run(f"a.png -o out -f csv --resume {options}") == 0
        assert centres("out/a.csv") == [x]


@pytest.mark.parametrize(("output", "table"), [("out -f csv", "out/a.csv"), ("a.csv", "a.csv")])
def test_an_image_of_the_same_size_and_date_is_not_taken_for_the_old(output, table):
    for x in 20, 60:
        save("in/a.bmp", x=x)
        os.utime("in/a.bmp", (0, 0))
        assert run(f"in -o {output} --resume") == 0
        assert centres(table) == [x]


def test_a_table_resumes_from_the_images_that_were_done(capsys):
    save("in/a.png", x=20)
    Path("in/b.png").write_text("still being copied")
    assert run("in -o all.csv") == 1
    save("in/b.png", x=60)
    for summary in "1 image, 1 already done\n", "0 images, 2 already done\n":
        assert run("in -o all.csv --resume") == 0
        assert capsys.readouterr().out.endswith(summary)
        assert centres("all.csv") == [20, 60]
    os.remove("in/a.png")
    assert run("in -o all.csv --resume") == 0
    assert centres("all.csv") == [60]
    assert files_in(".") == ["all.counts.csv", "all.csv", "in/b.png"]


def test_a_table_that_is_current_clears_the_parts_of_a_run_that_was_stopped(monkeypatch):
    save("in/a.png")
    run("in -o all.csv")
    with monkeypatch.context() as patch:
        patch.setattr(Run, "finish", lambda *_: None)
        run("in -o all.csv --pixel-size 2")
    assert len(files_in(".")) == 4
    assert run("in -o all.csv --resume") == 0
    assert (files_in("."), centres("all.csv")) == (["all.counts.csv", "all.csv", "in/a.png"], [70])


def test_a_failure_says_that_the_old_result_is_still_there(capsys):
    save("a.png")
    run("a.png -o out")
    Path("a.png").write_text("damaged")
    assert run("a.png -o out --resume") == 1
    assert "of an earlier run" in capsys.readouterr().err


def test_a_record_that_a_kill_cut_short_costs_nothing_else(capsys):
    save("in/a.png")
    run("in -o out -q")
    with Path("out", RECORD).open("a") as record:
        record.write('\n["b.svg", "12')
    save("in/b.png")
    for summary in "1 already done\n", "2 already done\n":
        assert run("in -o out --resume") == 0
        assert capsys.readouterr().out.endswith(summary)


@pytest.mark.skipif(os.name != "posix", reason="makes links")
def test_linked_folders_are_searched_once():
    save("in/a.png", "elsewhere/b.png")
    os.symlink("../elsewhere", "in/linked")
    os.symlink("../in", "elsewhere/back")
    assert run("in -o out") == 0
    assert files_in("out") == ["a.svg", "linked/b.svg"]


def test_rarer_suffixes_and_patterns_are_understood():
    formats = {"a.jfif": "JPEG", "b.pnm": "PPM", "c.j2k": "JPEG2000", "d.btf": "TIFF"}
    for name, format in formats.items():
        Image.fromarray(disc(70)).save(name, format)
    assert run(". -o all") == run("*.j* -o some") == 0
    assert files_in("all") == ["a.svg", "b.svg", "c.svg", "d.svg"]
    assert files_in("some") == ["a.svg", "c.svg"]
