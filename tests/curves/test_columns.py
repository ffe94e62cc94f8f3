"""Users' own columns, and joining results."""

import csv
import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
import sureline as sl
from matplotlib.figure import Figure
from support.curves import box, from_lines, washer
from support.detectors import disc, photograph

TEXTS = ["plain", 'a "b", c\nd\\', "=1+1", "<é>\t\u2028", ""]
ODD_NAME = '=a,"b"\\\n/é'


def numbered():
    return washer().with_columns(
        count=np.arange(5, dtype=np.uint8), good=np.arange(5) > 1, along=np.arange(23) / 2
    )


def worded():
    return numbered().with_columns(note=TEXTS, mark=list("abcdefghijklmnopqrstuvw"))


def test_columns_are_copied_and_read_only():
    values = np.arange(5.0)
    curves = washer().with_columns(mine=values, sample="A", words=pd.Series(TEXTS))
    values[:] = 0
    assert curves.mine.tolist() == curves.columns["mine"].tolist() == [0, 1, 2, 3, 4]
    assert (curves.sample.tolist(), curves.words.tolist()) == (["A"] * 5, TEXTS)
    with pytest.raises(ValueError, match="read-only"):
        curves.mine[0] = 1
    with pytest.raises(TypeError):
        curves.columns["mine"] = values


def test_a_curve_has_every_value_of_its_row():
    curves = worded().with_columns(salience=np.arange(5))
    per_curve = "closed length area signed_area polarity depth parent hole_of truncated source"
    for name in [*per_curve.split(), "level", "log10_nfa", "salience", "count", "good", "note"]:
        np.testing.assert_array_equal([getattr(c, name) for c in curves], getattr(curves, name))
    last = pickle.loads(pickle.dumps(curves[-1]))
    assert last.along.tolist() == last.columns["along"].tolist() == [10, 10.5, 11]


def test_columns_survive_indexing_transforms_pickling_and_saving(tmp_path):
    curves = worded().with_columns(**{ODD_NAME: 1, "contents": 2, "file": 3, "self": 4})
    curves[[4, 1]].transform(2).save(tmp_path / "a.npz")
    moved = pickle.loads(pickle.dumps(sl.Curves.load(tmp_path / "a.npz")))
    assert [(name, column.dtype) for name, column in moved.columns.items()] == [
        (name, column.dtype) for name, column in curves.columns.items()
    ]
    assert (moved.count.tolist(), moved.note.tolist()) == ([4, 1], [TEXTS[4], TEXTS[1]])
    assert "".join(moved[::-1].mark) == "fghijuvw"


@pytest.mark.parametrize(
    "step",
    [
        sl.CleanUp(8),
        sl.Close(),
        sl.Distinct(),
        sl.Refine(),
        sl.Salient(),
        sl.Simplify(),
    ],
    ids=repr,
)
def test_columns_follow_their_curves_and_points_through_every_step(step):
    lines = sl.MeaningfulBoundaries()(photograph())
    after = step(lines.with_columns(own=lines.source, column=lines.points[:, 0]), photograph())
    assert len(after)
    np.testing.assert_array_equal(after.own, after.source)
    if step == sl.Refine():
        np.testing.assert_array_equal(after.column, lines.points[:, 0])
        return
    known = ~np.isnan(after.column)
    np.testing.assert_array_equal(after.column[known], after.points[known, 0])
    if step == sl.Close():
        assert len(lines.points) <= known.sum() < len(known)
    else:
        assert known.all()


def test_numbers_reach_every_table():
    curves = numbered()
    means = [0.75, 3.25, 5.75, 8.25, 10.5]
    table = pd.read_csv(io.StringIO(curves.to_csv()))
    shapes = pd.DataFrame(each["properties"] for each in curves.__geo_interface__["features"])
    layer = pd.DataFrame(curves.to_napari()["features"])
    expected = pd.DataFrame({"count": range(5), "good": np.arange(5) > 1, "along": means})
    pd.testing.assert_frame_equal(table[list(expected)], expected)
    for found in shapes, layer:
        pd.testing.assert_frame_equal(
            found[list(expected)], expected.drop(1).reset_index(drop=True)
        )
        assert "salience" in found
    assert curves.to_csv(points=True).startswith("curve,x,y,along\n")


def test_any_column_colours_a_plot():
    for name, expected in ("count", [0, 1, 2, 3, 4]), ("note", [4, 3, 2, 1, 0]):
        axes = worded().plot(Figure().subplots(), color_by=name)
        assert axes.collections[0].get_array().tolist() == expected


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_names_stay_text_in_csv_and_json():
    curves = washer().with_columns(**{ODD_NAME: 7})
    assert rows(curves.to_csv())[0]["'" + ODD_NAME] == "7"
    assert json.loads(curves.to_geojson())["features"][0]["properties"][ODD_NAME] == 7


def test_text_stays_text_in_csv():
    assert [row["note"] for row in rows(worded().to_csv())] == [*TEXTS[:2], "'=1+1", *TEXTS[3:]]
    assert [row["mark"] for row in rows(worded().to_csv(points=True))] == worded().mark.tolist()


def test_text_stays_text_in_json():
    features = json.loads(worded()[1:].to_geojson())["features"]
    assert [each["properties"]["note"] for each in features] == [TEXTS[1], *TEXTS[3:]]


def test_built_in_columns_may_be_set():
    curves = washer().with_columns(log10_nfa=range(5), blur=1, parent=[-1] * 5)
    assert (curves.log10_nfa.tolist(), curves.blur.tolist()) == ([0, 1, 2, 3, 4], [1] * 23)
    assert not curves.depth.any()
    assert not curves.columns


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        *(
            ({name: 1}, f"already have a '{name}'")
            for name in [
                "points",
                "area",
                "table",
                "shape",
                "columns",
                "xy",
                "rc",
                "centroid_x",
                "curve",
                "x",
                "image",
            ]
        ),
        ({"_custom": 1}, "cannot be named"),
        ({"": 1}, "cannot be named"),
        ({"mine": [1, 2]}, "per curve or per point, 5 or 23"),
        ({"mine": np.eye(5)}, "1-D"),
        ({"mine": [None] * 5}, "numbers, booleans or text"),
        ({"mine": 1j}, "numbers, booleans or text"),
        ({"mine": np.full(5, 2**63, np.uint64)}, "int64"),
        ({"mine": np.ma.masked_equal(range(5), 2)}, "masked"),
        ({"salience": np.zeros(23)}, "one value per curve"),
        ({"log10_nfa": TEXTS}, "float64"),
        ({"parent": [1, 0, -1, -1, -1]}, "own ancestor"),
        ({"closed": True}, "repeat its first point"),
    ],
)
def test_a_bad_column_is_named(columns, message):
    with pytest.raises((TypeError, ValueError), match=message):
        washer().with_columns(**columns)


def test_with_as_many_points_as_curves_a_new_column_is_per_curve_and_joins_either_kind():
    dots = from_lines([[(0, 0)], [(1, 1)]]).with_columns(along=[1.0, 2.0])
    assert dots[1].along == 2
    empty = washer()[:0].with_columns(along=[], note=[], count=[])
    assert sl.Curves.concatenate([empty, dots, worded()])[-1].along.tolist() == [10, 10.5, 11]
    assert sl.Curves.concatenate([empty, worded()]).count.dtype == np.int64


def test_concatenate_renumbers_and_fills():
    joined = sl.Curves.concatenate(
        iter([washer().with_columns(source=[-1, -1, 0, 1, 2]), worded()])
    )
    assert joined.source.tolist() == [0, 0, 1, 2, 3, 4, 5, 6, 7, 8]
    assert joined.parent.tolist() == [-1, 0, 1, -1, -1, -1, 5, 6, -1, -1]
    np.testing.assert_array_equal(joined[5:].points, washer().points)
    np.testing.assert_array_equal(joined.count, [np.nan] * 5 + [0, 1, 2, 3, 4])
    assert joined.good.tolist() == [False] * 7 + [True] * 3
    assert joined.note.tolist() == [""] * 5 + TEXTS
    assert np.isnan(joined.along).tolist() == [True] * 23 + [False] * 23
    assert len(sl.Curves.concatenate([])) == 0


def test_concatenate_keeps_the_frame_and_only_a_shared_image():
    def joined(*images):
        return sl.Curves.concatenate(sl.detect(image).transform(2) for image in images)

    same, other = joined(disc(), disc()), joined(disc(), -disc())
    assert (same.shape, same.affine[0, 0]) == ((64, 64), 2)
    assert "<image" in same.to_svg()
    assert "<image" not in other.to_svg()


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (washer().transform(2), "different coordinates"),
        (from_lines([box(0, 0, 1, 1)], shape=(9, 9)), "shapes"),
        (washer().with_columns(count="many"), "count is text in some"),
        (washer().with_columns(along=1), "along is per curve in some"),
        (washer()[0], "must be Curves"),
    ],
)
def test_concatenate_refuses_what_does_not_agree(other, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sl.Curves.concatenate([numbered(), other])
