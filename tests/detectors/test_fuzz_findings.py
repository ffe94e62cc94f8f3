"""Images on which a fuzz target once failed."""

import numpy as np
import sureline as sl
from scipy.integrate import trapezoid
from scipy.special import expit


def picture(shape, squares, pattern, gain):
    """Soft squares under a pattern, as the targets make them. Later channels skip the first."""
    y, x, channel = np.indices(shape)
    image = np.resize(pattern, shape) * 1.0
    for index, (row, column, radius, contrast) in enumerate(squares):
        inside = radius / 8 - np.maximum(abs(y - row / 4), abs(x - column / 4))
        image += contrast * expit(inside * 64 / (contrast + 0.1)) * (channel <= index)
    return (gain * image).clip(0, 65535).astype(np.uint16)


def test_a_corner_where_no_step_fits_has_no_zero_estimates():
    squares = [[107] * 4, [107] * 4, (42, 107, 107, 107), (244, 245, 220, 107)]
    image = picture((52, 52, 1), squares, [107, 107, 107, 157], 107)
    valid = np.indices((52, 52)).min(axis=0) < 38
    refined = (sl.EdgelContours(scales=(1, 16)) >> sl.Refine())(image, mask=valid)
    assert len(refined)
    assert not (np.array([refined.position_error, refined.contrast]) <= 0).any()


def test_an_open_line_moved_across_the_middle_encloses_its_new_smaller_side():
    pattern = [29] * 12 + [109] * 4 + [255] * 20 + [109] * 5 + [77, 109, 0, 109, 0]
    image = picture((14, 14, 2), [[109] * 4] * 3 + [[29] * 4], pattern, 109)
    lines = sl.MeaningfulBoundaries(sl.Contrast(scales=2), eps=1000, noise="independent")(
        image, channel_axis=-1
    )
    rows = np.array([abs(trapezoid(line.xy[:, 1], line.xy[:, 0])) / 13 for line in lines])
    across = [i for i, line in enumerate(lines) if np.ptp(line.xy[:, 0]) == 13 and line.parent >= 0]
    assert across
    # Of two lines across the image, the inner one is further out on the same side of the middle.
    assert ((rows[across] - 6.5) / (rows[lines.parent[across]] - 6.5) > 1).all()
