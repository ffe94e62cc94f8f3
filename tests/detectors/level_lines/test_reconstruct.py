"""Images simplified to some of their level lines."""

import numpy as np
import pytest
import shapely
import skimage.data
import sureline as sl
from hypothesis import assume, given
from hypothesis import strategies as st
from reference import lines as reference
from support.small_images import scenes, ties


@given(st.one_of(ties(), scenes()))
def test_all_level_lines_restore_the_image(image):
    restored = sl.reconstruct(sl.level_lines(image), image, "level")
    np.testing.assert_allclose(restored, image, atol=1e-12)


def test_all_level_lines_restore_a_photograph():
    image = skimage.data.coins()
    np.testing.assert_array_equal(sl.reconstruct(sl.level_lines(image), image, "level"), image)


@given(st.one_of(ties(), scenes(12)), st.randoms(), st.sampled_from(["mean", "level"]))
def test_some_level_lines_give_the_reference(image, random, fill):
    lines = [line for line in reference.level_lines(image) if random.random() < 0.5]
    assume(lines)
    faces = np.full(image.shape, None)
    y, x = np.indices(image.shape)
    for line in sorted(lines, key=lambda line: -line.interior[0].area):
        faces[shapely.intersects_xy(line.interior[0], x, y)] = line
    expected = np.zeros(image.shape)
    for line in set(faces.flat):
        if line is None or fill == "mean":
            value = image[faces == line].mean()
        elif line.interior[1]:
            value = image[image > line.level].min()
        else:
            value = image[image < line.level].max()
        expected[faces == line] = value

    every, names = sl.level_lines(image), {(line.level, line.key) for line in lines}
    chosen = every[np.array([(c.level, reference.sides_key(c.xy)) in names for c in every])]
    np.testing.assert_allclose(sl.reconstruct(chosen, image, fill), expected, atol=1e-12)


def test_colour_keeps_its_channels_and_no_data_stays_nan():
    image, valid = np.zeros((40, 40, 3)), np.ones((40, 40), bool)
    image[10:30, 10:30], valid[0, :3] = (200, 100, 0), False
    restored = sl.reconstruct(sl.MeaningfulBoundaries()(image), image, mask=valid)
    np.testing.assert_array_equal(restored, np.where(valid[..., None], image, np.nan))


def test_curves_of_another_image_or_without_levels_are_refused():
    with pytest.raises(ValueError, match=r"come from a \(5, 5\) image"):
        sl.reconstruct(sl.level_lines(np.eye(5)), np.eye(6))
    with pytest.raises(ValueError, match="needs level lines"):
        sl.reconstruct(sl.Curves([[0, 0], [1, 1]], [0, 2]), np.eye(6), "level")
