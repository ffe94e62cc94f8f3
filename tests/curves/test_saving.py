"""`save` and `load`."""

from pathlib import Path

import numpy as np
import pytest
import sureline as sl
from support.curves import washer

VERSION_1 = Path(__file__).parent / "data" / "version-1.npz"


def furnished():
    return (
        washer()
        ._with(
            level=np.arange(5) / 3,
            source=np.array([4, 4, 2, 1, 0]),
            truncated=np.arange(5) == 3,
            contrast=np.arange(23) / 7,
        )
        .transform([[0.25, 0, 5e5], [0, -0.25, 4e6]])
    )


def assert_same(loaded, curves):
    np.testing.assert_equal(loaded._columns(), curves._columns())
    np.testing.assert_equal(loaded._frame(), curves._frame())
    assert loaded.to_csv() == curves.to_csv()


@pytest.mark.parametrize("curves", [furnished(), washer()[::-1], sl.Curves([], [0])])
def test_a_round_trip_loses_nothing(curves, tmp_path):
    curves.save(tmp_path / "curves")
    assert_same(sl.Curves.load(tmp_path / "curves"), curves)


def test_a_file_of_version_1_still_opens():
    assert_same(sl.Curves.load(VERSION_1), furnished())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sureline_format": 3, "novelty": [1]}, "version 3.*newer sureline"),
        ({"sureline_format": None}, "not written by Curves.save"),
        ({"parent": None}, "damaged.*lacks parent"),
        ({"parent": [1, 0, 1, -1, -1]}, "damaged.*own ancestor"),
        ({"offsets": [0, 5, 99]}, "damaged.*offsets"),
        ({"affine": np.zeros((3, 3))}, "damaged.*transform"),
        ({"shape": [-4, 5]}, "damaged.*shape"),
        ({"level": np.array([print] * 5)}, "damaged.*pickle"),
    ],
)
def test_a_newer_or_inconsistent_file_gets_a_clear_error(change, message, tmp_path):
    with np.load(VERSION_1) as archive:
        arrays = dict(archive) | change
    np.savez(tmp_path / "a.npz", **{k: v for k, v in arrays.items() if v is not None})
    with pytest.raises(ValueError, match=rf"a\.npz.*{message}"):
        sl.Curves.load(tmp_path / "a.npz")


def test_a_cut_or_corrupted_file_never_loads_as_other_curves(tmp_path):
    whole, path = VERSION_1.read_bytes(), tmp_path / "a.npz"
    for size in range(0, len(whole), 97):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="damaged"):
            sl.Curves.load(path)
    for place in [*range(0, len(whole) - 800, 11), *range(len(whole) - 800, len(whole))]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            loaded = sl.Curves.load(path)
        except ValueError:
            continue
        assert_same(loaded, furnished())


def test_what_the_first_release_saved_from_detect_loads_whole():
    path = VERSION_1.with_name("version-1-detect.npz")
    curves = sl.Curves.load(path)
    with np.load(path) as archive:
        assert archive["sureline_format"] == 1
        for name in set(archive) - {"sureline_format", "contents"}:
            np.testing.assert_array_equal(getattr(curves, name), archive[name])
    assert np.isnan(curves.salience).tolist() == [True] * 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"salience": None}, "lacks salience"),
        ({"custom_0": None}, "lacks custom_0"),
        ({"custom_0": [1]}, "one value per curve"),
        ({"custom_names": ["points"]}, "already have"),
    ],
)
def test_an_inconsistent_file_of_version_2_is_refused(change, message, tmp_path):
    washer().with_columns(mine=1).save(path := tmp_path / "a.npz")
    with np.load(path) as archive:
        assert archive["sureline_format"] == 2
        arrays = dict(archive) | change
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        sl.Curves.load(path)
