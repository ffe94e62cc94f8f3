"""Each criterion's NFA, against the reference."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
import sureline as sl
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import lines as reference
from reference import nfa
from support.small_images import scenes, ties, with_masks

IMAGES = with_masks(st.one_of(ties(14), scenes()))
EPSILONS = st.sampled_from([0.011, 1.01, 31.3, 1e12])


@dataclass(frozen=True)
class Long(sl.Criterion):
    reads = ("length",)

    def log10_tail(self, lines, image):
        return -lines.length / 7


def assert_nfa(criterion, case, eps, tests, evidence):
    image, valid = case
    lines = reference.level_lines(image, None, valid)
    scores = {(x.level, x.key): math.log10(len(lines) * tests) - evidence(x) for x in lines}
    expected = {name: score for name, score in scores.items() if score < math.log10(eps)}
    found = sl.MeaningfulBoundaries(criterion, select="all", eps=eps, noise="independent")(
        image, mask=valid
    )
    assert len(found) == len(expected)
    by_name = {(c.level, reference.sides_key(c.xy)): c.log10_nfa for c in found}
    assert by_name == pytest.approx(expected, abs=1e-9)


@settings(max_examples=200)
@given(IMAGES, EPSILONS, st.booleans())
def test_contrast(case, eps, published):
    gradient = nfa.Gradient(*case)
    criterion = sl.Contrast(published=published)
    assert_nfa(criterion, case, eps, 1, lambda line: gradient.contrast(line, published))


@given(with_masks(st.one_of(ties(20), scenes(30))), EPSILONS, st.integers(2, 5), st.booleans())
def test_contrast_at_several_scales(case, eps, scales, published):
    gradients = [nfa.Gradient(*case, halvings) for halvings in range(scales)]

    def evidence(line):
        return max(gradient.contrast(line, published) for gradient in gradients)

    assert_nfa(sl.Contrast(scales, published), case, eps, scales, evidence)


@given(IMAGES, EPSILONS, st.sampled_from([(3.3,), (10.1,), (4.1, 7.3)]))
def test_regularity(case, eps, lengths):
    def evidence(line):
        return max(nfa.regularity(line, length) for length in lengths)

    assert_nfa(sl.Regularity(lengths), case, eps, len(lengths), evidence)


@settings(max_examples=150)
@given(IMAGES, EPSILONS, st.data())
def test_combinations(case, eps, data):
    gradient, shape = nfa.Gradient(*case), sl.Regularity([4.1])
    contrast, published = sl.Contrast(), sl.Contrast(published=True)
    criterion, tests, combine = data.draw(
        st.sampled_from(
            [
                (contrast & shape, 1, lambda c, p, r, n: nfa.both(c, r)),
                (published & shape, 1, lambda c, p, r, n: p + r),
                (contrast | shape, 2, lambda c, p, r, n: max(c, r)),
                (Long(), 1, lambda c, p, r, n: n),
                (Long() & contrast & shape, 1, lambda c, p, r, n: nfa.both(n, c, r)),
                ((contrast | Long()) & shape, 2, lambda c, p, r, n: nfa.both(max(c, n), r)),
                (contrast & shape | Long(), 2, lambda c, p, r, n: max(nfa.both(c, r), n)),
            ]
        )
    )

    def evidence(line):
        contrasts = gradient.contrast(line), gradient.contrast(line, published=True)
        return combine(*contrasts, nfa.regularity(line, 4.1), line.length / 7)

    assert_nfa(criterion, case, eps, tests, evidence)


@pytest.mark.parametrize("seed", range(3))
def test_contrast_of_a_large_float_image_errs_on_the_safe_side_by_under_a_thousandth(seed):
    rng = np.random.default_rng(seed)
    image = rng.normal(0, 1, (70, 70)) + 12 * (np.hypot(*np.indices((70, 70)) - 35) < 20)
    gradient, levels = nfa.Gradient(image), [4.0, 6.0, 8.0]
    lines = {(line.level, line.key): line for line in reference.level_lines(image, levels)}
    found = sl.MeaningfulBoundaries(select="all", levels=levels)(image)
    assert len(found) == 3
    for curve in found:
        exact = gradient.contrast(lines[curve.level, reference.sides_key(curve.xy)])
        assert exact * 0.998 <= math.log10(len(lines)) - curve.log10_nfa <= exact + 1e-9


def test_criteria_that_read_the_same_thing_cannot_be_multiplied():
    with pytest.raises(ValueError, match="both read 'gradient'"):
        (sl.Contrast() | Long()) & sl.Contrast(scales=2)


@pytest.mark.parametrize(
    ("tails", "message"),
    [(lambda n: np.zeros(n + 1), "one value for each"), (np.ones, "at most 0")],
)
def test_a_criterion_that_gives_no_probabilities_is_named(tails, message):
    class Wrong:
        reads = "nothing"

        def log10_tail(self, lines, image):
            return tails(len(lines))

    with pytest.raises(ValueError, match=f"Wrong.*{message}"):
        sl.MeaningfulBoundaries(sl.Contrast() | Wrong())(np.eye(5))
