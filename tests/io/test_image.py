"""`Image`, and how the stages of a pipeline share it."""

import gc
import pickle
import weakref
from dataclasses import dataclass, field

import numpy as np
import pytest
import sureline as sl
from support.detectors import DETECTORS, assert_same, disc, photograph


@pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
def test_an_image_gives_what_its_array_does(detector):
    pixels = np.stack([photograph(), photograph()[::-1]])
    valid = np.indices(pixels.shape[1:])[0] != 30
    expected = detector(pixels, mask=valid, channel_axis=0)
    image = sl.Image(pixels, mask=valid, channel_axis=0)
    assert_same(detector(image), expected)
    assert_same(detector(pickle.loads(pickle.dumps(image))), expected)
    assert_same(detector(sl.Image(pixels, channel_axis=0), mask=valid), expected)


@pytest.mark.parametrize("wrap", [np.asarray, np.ma.MaskedArray, memoryview])
def test_an_image_is_a_snapshot(wrap):
    pixels, valid = disc(), np.eye(64) == 0
    image = sl.Image(wrap(pixels), mask=valid)
    pixels[:], valid[:] = 0, False
    np.testing.assert_array_equal(image.masked_array().data, disc())
    np.testing.assert_array_equal(image.valid, np.eye(64) == 0)


def test_an_image_cannot_be_changed():
    made = sl.Image(disc(), mask=np.eye(64) == 0)
    for image in made, pickle.loads(pickle.dumps(made)):
        assert (image.shape, image.pixels.shape) == ((64, 64), (64, 64, 1))
        for array in image.pixels, image.valid, image.masked_array().data:
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
        with pytest.raises(AttributeError, match="immutable"):
            image.valid = None
    with pytest.raises(TypeError, match="masked_array"):
        np.asarray(made)


@dataclass(frozen=True)
class Spy(sl.Step):
    seen: list = field(default_factory=list)

    def apply(self, curves, image):
        self.seen.append(image)
        return curves


def test_every_stage_gets_the_same_image_and_an_array_is_not_copied():
    spy, pixels = Spy(), disc()
    inner = sl.any_of(sl.Contours() >> spy, sl.Pyramid(sl.Outlines() >> spy, 1))
    detector = inner >> (spy >> (lambda curves, _: curves) >> spy)
    detector(pixels)
    assert spy.seen == [spy.seen[0]] * 4
    assert np.shares_memory(spy.seen[0].pixels, pixels)
    assert not np.shares_memory(sl.Image(spy.seen[0]).pixels, pixels)

    spy.seen.clear()
    spy(detector(image := sl.Image(pixels)), image)
    assert spy.seen == [image] * 5


@pytest.mark.parametrize("find", [*DETECTORS.values(), sl.level_lines, sl.EdgelGraph.from_image])
def test_a_result_keeps_the_pixels_but_not_the_image(find):
    image = sl.Image(disc())
    result, alive = find(image), weakref.ref(image)
    del image
    gc.collect()
    assert alive() is None
    assert "<image" in (result.cover() if isinstance(result, sl.EdgelGraph) else result).to_svg()
