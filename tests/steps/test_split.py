"""`Split`, on shapes that are made without a detector."""

import os
import subprocess
import sys

import numpy as np
import pytest
import shapely
import sureline as sl
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nuclei import counts, pooled_f1
from reference.necks import peaks
from support.curves import blobs, box, contours, from_lines, tangles
from support.detectors import assert_same

BLANK = np.zeros((100, 100), np.uint8)
FRAME = shapely.box(0, 0, 99, 99)


def discs(*circles):
    return shapely.union_all([shapely.Point(x, y).buffer(r) for x, y, r in circles])


def ring(polygon, bright=True):
    points = shapely.get_coordinates(polygon.exterior)
    return points if polygon.exterior.is_ccw == bright else points[::-1]


def split(*lines, image=BLANK, **attributes):
    return sl.Split()(from_lines(lines, **attributes), image)


def polygons(curves):
    return [shapely.Polygon(curve.xy) for curve in curves]


def assert_tiled(pieces, whole):
    """Valid pieces whose areas add up to their union cannot overlap."""
    shapes = polygons(pieces)
    assert shapely.is_valid(shapes).all()
    assert pieces.area.sum() == pytest.approx(whole.area, rel=1e-9)
    assert (
        shapely.union_all(shapes, grid_size=1e-9).symmetric_difference(whole, grid_size=1e-9).area
        < 1e-5
    )


PAIR = discs((35, 50, 15), (60, 50, 15))


@st.composite
def clumps(draw):
    """A filled tree of discs, each of which overlaps an earlier one."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    circles = [(*rng.uniform(0, 45, 2), rng.uniform(4, 10))]
    for _ in range(draw(st.integers(1, 5))):
        x, y, r = circles[rng.integers(len(circles))]
        radius, angle = rng.uniform(4, 10), rng.uniform(0, 2 * np.pi)
        apart = rng.uniform(0.5, 0.98) * (r + radius)
        circles.append((x + apart * np.cos(angle), y + apart * np.sin(angle), radius))
    return shapely.Polygon(discs(*circles).exterior)


@settings(max_examples=40)
@given(clumps(), st.booleans(), st.booleans())
def test_each_lasting_peak_of_the_distance_gets_one_piece(clump, bright, is_cut):
    if is_cut:
        clump = max(shapely.get_parts(clump & FRAME), key=shapely.area)
        background = clump.exterior - FRAME.exterior
    else:
        clump = shapely.transform(clump, lambda xy: xy + 200)
        background = clump.exterior
    pieces = split(ring(clump, bright))
    assert_tiled(pieces, clump)
    assert (pieces.polarity == (1 if bright else -1)).all()
    # Necks near the thresholds may go either way, as both methods sample the distance.
    sure, possible = peaks(clump, background, 0.82, 1.2), peaks(clump, background, 0.93, 0.4)
    for piece in polygons(pieces):
        assert shapely.intersects_xy(piece.buffer(-1e-6), sure).sum() <= 1
        assert shapely.intersects_xy(piece.buffer(1e-6), possible).sum() >= 1


def assert_regions_kept(curves, pieces):
    """Each region's pieces tile it without the gaps that are gone, and parents are as they lie."""
    wholes, shapes = np.array(polygons(curves)), np.array(polygons(pieces))
    is_gone = ~np.isin(curves.source, pieces.source)
    assert (curves.hole_of[is_gone] >= 0).all()
    for index in np.flatnonzero(~is_gone):
        own = pieces[pieces.source == index]
        assert_tiled(
            own, wholes[index] - shapely.union_all(wholes[is_gone & (curves.parent == index)])
        )
        assert curves.hole_of[index] < 0 or len(own) == 1
    np.testing.assert_array_equal(pieces.polarity, curves.polarity[pieces.source])
    np.testing.assert_array_equal(pieces.hole_of < 0, curves.hole_of[pieces.source] < 0)
    for shape, parent in zip(shapes, pieces.parent, strict=True):
        around = np.flatnonzero(shapely.contains_properly(shapes, shape))
        assert parent == min(around, key=lambda other: shapes[other].area, default=-1)


@given(st.integers(0, 2**32), st.sampled_from([1, 4]))
@example(1637562, 4)  # a chord misses a hole by less than rounding
def test_the_regions_of_any_mask_are_kept(seed, zoom):
    mask = np.kron(blobs(seed, (12, 15)), np.ones((zoom, zoom)))
    curves = contours(mask, [0.4])
    assert_regions_kept(curves, sl.Split()(curves, mask))


def test_two_discs_are_cut_where_they_meet_and_keep_their_columns():
    points = ring(PAIR)
    number = np.arange(len(points)) % (len(points) - 1)
    curves = from_lines([[(1, 1), (5, 5)], points], log10_nfa=[-1, -7], source=[4, 9])
    curves = curves.with_columns(name=["line", "pair"], number=np.r_[0, 0, number], blur=1.0)
    pieces = sl.Split()(curves, BLANK)
    assert pieces.source.tolist() == [4, 9, 9]
    assert pieces.name.tolist() == ["line", "pair", "pair"]
    assert pieces.log10_nfa.tolist() == [-1, -7, -7]
    pieces = pieces[1:]
    is_old = ~np.isnan(pieces.number)
    np.testing.assert_array_equal(np.isnan(pieces.blur), ~is_old)
    np.testing.assert_array_equal(pieces.points[is_old], points[pieces.number[is_old].astype(int)])
    assert set(pieces.number[is_old]) == set(number)
    assert (~is_old).sum() > 10
    np.testing.assert_allclose(pieces.points[~is_old, 0], 47.5)


@pytest.mark.parametrize(("apart", "count"), [(0.9, 1), (1.0, 2), (1.8, 2)])
def test_equal_discs_part_from_about_a_radius_apart(apart, count):
    assert len(split(ring(discs((30, 50, 20), (30 + 20 * apart, 50, 20))))) == count


@pytest.mark.parametrize(("radius", "count"), [(4, 1), (6, 2)])
def test_a_bud_stays_on_its_object(radius, count):
    assert len(split(ring(discs((40, 50, 30), (69.5 + radius, 50, radius))))) == count


def test_a_neck_may_end_in_the_middle_of_a_long_side():
    notched = [(10, 10), (90, 10), (90, 40), (55, 40), (50, 15), (45, 40), (10, 40), (10, 10)]
    pieces = split(notched)
    assert pieces.area == pytest.approx([1137.5] * 2, abs=3)
    assert len(pieces.points) < 24


def test_curves_without_a_neck_pass_unchanged():
    bent = shapely.LineString([(20, 20), (70, 25), (75, 80)]).buffer(2)
    crossed = [(10, 10), (60, 50), (60, 10), (10, 40), (10, 10)]
    for line in ring(PAIR)[:-1], ring(PAIR.convex_hull), box(5, 5, 90, 7), ring(bent), crossed:
        assert_same(split(line), from_lines([line]))
    assert not len(split())


@pytest.mark.parametrize("degrees", range(0, 91, 5))
def test_the_staircase_of_a_mask_is_no_neck(degrees):
    y, x = np.indices(BLANK.shape) - 49.7
    turned = (x + 1j * y) * np.exp(1j * np.radians(degrees))
    arc = (abs(abs(turned + 20) - 40) < 2) & (turned.real > 0)
    curves = contours(arc * 1.0)
    assert_same(sl.Split()(curves, arc), curves)


def test_holes_stay_whole_and_inner_objects_are_split_under_the_right_piece():
    hole = discs((29, 50, 5), (38, 50, 5))
    inner = discs((62, 46, 4), (62, 53, 4))
    pieces = split(ring(hole, False), ring(PAIR), ring(inner), [(55, 40), (60, 38)])
    assert pieces.source.tolist() == [0, 1, 1, 2, 2, 3]
    left, right = sorted([1, 2], key=lambda piece: pieces[piece].xy[:, 0].mean())
    assert pieces.parent.tolist() == [left, -1, -1, right, right, right]
    assert pieces.hole_of.tolist() == [left, -1, -1, -1, -1, -1]


@pytest.mark.parametrize(("reach", "count"), [(2, 2), (25, 1)])
def test_a_cut_passes_clear_of_a_hole_or_is_not_made(reach, count):
    waist = shapely.Polygon([(20, 42), (50, 46), (80, 42), (80, 58), (50, 54), (20, 58)])
    dumbbell = ring(discs((20, 50, 15), (80, 50, 15)) | waist)
    hole = shapely.box(50 - reach, 49, 50 + reach, 51)
    assert not any(piece.contains(hole) for piece in polygons(split(dumbbell)))
    pieces = split(dumbbell, ring(hole, False))
    assert len(pieces) == count + 1
    assert polygons(pieces)[pieces.hole_of[-1]].contains_properly(hole)


def rings(region, bright=True):
    holes = [ring(shapely.Polygon(hole), not bright) for hole in region.interiors]
    return [ring(region, bright), *holes]


def lattice(side, is_hexagonal=False):
    """Centres that are 19 apart, so that discs of radius 10 overlap and leave gaps."""
    row, column = np.indices((side, side)).reshape(2, -1)
    return 15 + 19 * np.c_[column + is_hexagonal * (row % 2) / 2, row * 0.75 ** (is_hexagonal / 2)]


@given(st.integers(0, 2**32), st.booleans(), st.booleans())
def test_packed_discs_get_one_piece_each(seed, is_hexagonal, bright):
    rng = np.random.default_rng(seed)
    centres = lattice(4, is_hexagonal) + rng.uniform(-0.2, 0.2, (16, 2))
    centres = centres[rng.random(16) < 0.85]
    regions = shapely.get_parts(discs(*[(x, y, 10) for x, y in centres]))
    curves = from_lines([line for region in regions for line in rings(region, bright)])
    pieces = sl.Split()(curves, BLANK)
    assert_regions_kept(curves, pieces)
    holds = np.array([shapely.contains_xy(piece, centres) for piece in polygons(pieces)])
    assert holds.sum(axis=0).tolist() == holds.sum(axis=1).tolist() == [1] * len(centres)


def test_a_gap_gives_its_points_to_the_pieces_and_frees_what_lies_in_it():
    outer, gap = rings(discs(*[(x, y, 10) for x, y in lattice(2)]))
    dish, island, spot = box(1, 1, 60, 60, False), discs((24.5, 24.5, 1)), discs((13, 13, 2))
    curves = from_lines([ring(island), gap, outer, ring(spot, False), box(0.5, 0.5, 70, 70), dish])
    pieces = sl.Split()(curves.with_columns(was=curves.points[:, 0]), BLANK)
    assert pieces.source.tolist() == [0, 2, 2, 2, 2, 3, 4, 5]
    assert pieces.parent[:5].tolist() == [7] * 5
    assert polygons(pieces)[pieces.hole_of[5]].contains(spot)
    is_old = ~np.isnan(pieces.was)
    np.testing.assert_array_equal(pieces.was[is_old], pieces.points[is_old, 0])
    assert set(map(tuple, pieces.points[is_old])) == set(map(tuple, curves.points))


@given(st.integers(0, 2**32))
def test_spots_do_not_break_up_their_objects(seed):
    places = np.random.default_rng(seed).uniform((24, 42), (38, 58), (5, 2))
    spots = shapely.get_parts(discs(*[(x, y, 1.2) for x, y in places]))
    pieces = split(ring(PAIR), *[ring(spot, False) for spot in spots])
    assert pieces.area[pieces.depth == 0] == pytest.approx([PAIR.area / 2] * 2)
    assert np.count_nonzero(pieces.hole_of >= 0) == len(spots)


def test_no_piece_is_cut_out_of_the_middle_of_a_perforated_plate():
    plate = shapely.box(2, 2, 300, 90) - shapely.box(250, 0, 256, 5)
    lines = rings(plate - discs(*[(x, y, 5) for x, y in lattice(4)]))
    assert_same(split(*lines), from_lines(lines))


@pytest.mark.parametrize("flaw", ["is no-data", "crosses the outer curve", "is outside"])
def test_a_hole_is_no_gap_if_it(flaw):
    outer, gap = rings(discs(*[(x, y, 10) for x, y in lattice(2)]))
    shift = {"crosses the outer curve": (0, 14), "is outside": (50, 0)}.get(flaw, 0)
    pieces = split(outer, gap + shift, parent=[-1, 0], truncated=[False, flaw == "is no-data"])
    assert pieces.source.tolist() == [0, 1]


@pytest.mark.parametrize("top", [0, -0.5, 20])
def test_the_border_and_no_data_are_not_background(top):
    image = np.where(np.arange(100)[:, None] < top, np.nan, BLANK)
    halves = ring(discs((40, top, 7), (48, top, 7)) & shapely.box(0, top, 99, 99))
    assert split(halves, image=image, truncated=[True]).truncated.tolist() == [True, True]
    # Where the flat side faces background, the peaks are half as high, and the neck too shallow.
    assert len(split(halves + 30, image=image, truncated=[True])) == 1


@pytest.mark.parametrize("by_mask", [False, True])
def test_only_the_piece_on_the_border_stays_truncated(by_mask):
    top = 20 * by_mask
    image = np.where(np.arange(100)[:, None] < top, np.nan, BLANK)
    pair = discs((50, top + 4, 12), (50, top + 25, 12)) & shapely.box(0, top, 99, 99)
    pieces = split(ring(pair), image=image, truncated=[True])
    assert sorted((piece.xy[:, 1].min() == top, piece.truncated) for piece in pieces) == [
        (False, False),
        (True, True),
    ]
    assert not split(ring(pair), image=image).truncated.any()


@given(tangles(), st.sampled_from([1e-300, 1e-40, 1, 9, 1e6, 1e14, 1e300]))
def test_wild_curves_keep_their_area(curves, scale):
    curves = sl.Curves(curves.points * scale, curves.offsets, parent=curves.parent)
    pieces = sl.Split()(curves, BLANK)
    assert len(pieces.points) < 100_000
    assert set(pieces.source) == set(curves.source)
    for curve in curves:
        own = pieces[pieces.source == curve.source]
        if len(own) == 1:
            np.testing.assert_array_equal(own.points, curve.xy)
        else:
            assert own.signed_area.sum() == pytest.approx(curve.signed_area)


def test_touching_discs_are_counted_from_an_image():
    y, x = np.indices((80, 120))
    apart = np.array([np.hypot(x - a, y - b) for a, b in [(30, 40), (52, 36), (73, 45)]])
    truth = np.where(apart.min(axis=0) < 13, apart.argmin(axis=0) + 1, 0)
    image = np.clip(13.5 - apart.min(axis=0), 0, 1) * 100 + np.random.default_rng(0).normal(
        size=x.shape
    )
    assert counts(sl.outlines(image).to_labels(), truth) == (0, 1, 3)
    assert pooled_f1([counts((sl.Outlines() >> sl.Split())(image).to_labels(), truth)]) == 1


def test_it_is_the_same_on_any_number_of_threads():
    script = (
        "import skimage.data, sureline as sl, zlib; image = skimage.data.coins();"
        "lines = sl.level_lines(image, [70.5, 150.5]); pieces = sl.Split()(lines, image);"
        "assert len(pieces) > len(lines);"
        "print(zlib.crc32(pieces.points), zlib.crc32(pieces.parent))"
    )
    runs = [os.environ | {"RAYON_NUM_THREADS": count} for count in "15"]
    assert len({subprocess.check_output([sys.executable, "-c", script], env=e) for e in runs}) == 1
