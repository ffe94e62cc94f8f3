"""Arrays and files that change, bands that are not alpha, and small masks in large frames."""

import itertools
import os
import threading
from dataclasses import dataclass

import numpy as np
import pytest
import sureline as sl
from PIL import Image
from support.curves import disc
from support.detectors import DETECTORS, assert_same, photograph
from sureline import _core


@pytest.mark.parametrize("axis", [0, 2])
def test_a_fourth_channel_on_a_named_axis_is_a_band(axis):
    bands = np.stack([disc(20), disc(40), disc(60), disc(80)], axis)
    pixels = sl.Image(bands, channel_axis=axis).pixels
    np.testing.assert_array_equal(pixels, np.moveaxis(bands, axis, 2))


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i2", "f4", "f8"])
@pytest.mark.parametrize("channels", [2, 3, 4, 7])
def test_planes_become_the_channels_of_each_pixel(channels, dtype):
    planes = (np.random.default_rng(0).random((channels, 131, 150)) * 250).astype(dtype)
    for given in planes, planes[:, 3:, ::2]:
        pixels = sl.Image(given, channel_axis=0).pixels
        np.testing.assert_array_equal(pixels, np.moveaxis(given, 0, 2))


def test_curves_are_not_drawn_over_an_array_that_has_changed():
    curves = sl.detect(frame := disc(20))
    assert "<image" in curves.to_svg()
    frame[:] = disc(60)
    with pytest.raises(ValueError, match="the array has changed"):
        curves.to_svg()
    assert "<path" in curves.to_svg(image=False)
    assert "<img" in curves._repr_html_()


def test_curves_are_not_drawn_over_a_file_that_has_changed(tmp_path):
    Image.fromarray(disc(20)).save(path := tmp_path / "a.bmp")
    curves, before = sl.detect(path), path.stat()
    Image.fromarray(disc(60)).save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(ValueError, match=r"a\.bmp has changed"):
        curves.to_png(tmp_path / "a.png")


def test_a_call_that_a_write_upsets_is_made_again_on_a_copy():
    frame = disc(20)

    @dataclass(frozen=True)
    class Upset(sl.Detector):
        def detect(self, image):
            if np.shares_memory(image.pixels, frame):
                raise _core.InternalError
            return sl.detect(image)

    assert_same(Upset()(frame), sl.detect(frame))


@pytest.mark.parametrize("find", [sl.level_lines, sl.MeaningfulBoundaries(), sl.detect])
def test_an_array_that_another_thread_writes_to_gives_a_result(find):
    frames = [photograph()[:64, :64], photograph()[::-1, ::-1][:64, :64] // 2]
    frame, is_over = frames[0].copy(), threading.Event()

    def write():
        for each in itertools.takewhile(lambda _: not is_over.is_set(), itertools.cycle(frames)):
            frame[:] = each

    (writer := threading.Thread(target=write)).start()
    try:
        assert all(np.isfinite(find(frame).points).all() for _ in range(30))
    finally:
        is_over.set()
        writer.join()


def framed():
    """A photograph in a large frame, and its mask."""
    patch, mask = photograph(), np.zeros((900, 1100), bool)
    window = np.s_[330 : 330 + patch.shape[0], 650 : 650 + patch.shape[1]]
    frame = np.full(mask.shape, 99.0)
    frame[window], mask[window] = patch, True
    return frame, mask


@pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
def test_a_small_mask_gives_what_its_crop_does(detector, monkeypatch):
    frame, mask = framed()
    rows, columns = (-(-(np.flatnonzero(mask.any(axis))[-1] + 2) // 64) * 64 for axis in (1, 0))
    crop = np.s_[320:rows, 640:columns]
    expected = detector(frame[crop], mask=mask[crop])
    expected = expected._with(points=expected.points + np.array([640, 320]))
    shapes, detect = [], type(detector).detect

    def noting(self, image):
        shapes.append(image.shape)
        return detect(self, image)

    monkeypatch.setattr(type(detector), "detect", noting)
    for found in (
        detector(frame, mask=mask),
        detector(np.where(mask, frame, np.nan)),
        detector(sl.Image(frame), mask=mask),
    ):
        assert_same(found, expected)
        assert found.shape == frame.shape
        assert found.to_svg() == found.to_svg(image=sl.Image(frame, mask=mask))
    assert shapes
    assert max(shapes) == frame[crop].shape


def test_a_users_own_step_sees_the_whole_frame():
    frame, mask = framed()

    def in_the_frame(curves, image):
        assert image.shape == frame.shape
        assert curves.points.min() > 300
        return curves

    assert len((sl.Contours() >> in_the_frame)(frame, mask=mask))
