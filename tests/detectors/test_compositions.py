"""However the public parts are put together, the bound is kept."""

import operator

import sureline as sl
from hypothesis import given, settings
from hypothesis import strategies as st
from sureline import testing
from sureline.testing import noises

contrasts = st.builds(sl.Contrast, scales=st.integers(1, 4))
regularities = st.builds(sl.Regularity, st.sampled_from([(5,), (10,), (5, 10, 20)]))
criteria = st.recursive(
    contrasts | regularities | st.builds(operator.and_, contrasts, regularities),
    lambda inner: st.builds(operator.or_, inner, inner),
    max_leaves=2,
)
selections = st.sampled_from(["all", "maximal", "local"])
plain = st.one_of(
    st.builds(sl.MeaningfulBoundaries, criteria, select=selections),
    st.builds(sl.EdgelContours, scales=st.sampled_from([(2,), (4, 8), (2, 4, 8)])),
    st.sampled_from([sl.Contours(), sl.Outlines(close=True), sl.EdgelContours(scale_space=True)]),
)
STEPS = sl.CleanUp, sl.Close, sl.Distinct, sl.Refine, sl.Salient, sl.Simplify
detectors = st.recursive(
    plain,
    lambda inner: st.one_of(
        st.builds(operator.rshift, inner, st.sampled_from([step() for step in STEPS])),
        st.builds(sl.any_of, inner, inner),
        st.builds(sl.Pyramid, inner, st.integers(2, 3)),
    ),
    max_leaves=3,
)
shapes = st.sampled_from([(16, 16), (48, 64), (40, 40, 3)])
laws = st.tuples(st.sampled_from(list(noises.independent())), shapes, st.sampled_from([0, 0.05]))


@settings(max_examples=120)
@given(detectors, st.sampled_from([0.1, 1, 10]), laws)
def test_a_random_composition_keeps_its_bound(detector, eps, law):
    name, shape, hidden = law
    noise = noises.masked(noises.independent(shape)[name], hidden)
    report = testing.false_alarms(detector.with_eps(eps), noise, trials=30)
    assert report.mean <= report.eps == eps
