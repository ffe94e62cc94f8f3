import numpy as np
import pytest
import sureline as sl
from support.laws import LAWS


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("channels", [1, 3, 6])
@pytest.mark.parametrize(
    "detector", [sl.EdgelContours(eps=10, noise="independent"), sl.Contours(eps=10)], ids=repr
)
def test_mean_false_alarms_are_at_most_eps(detector, channels, law):
    """`eps` is only a threshold, so one run tests every smaller one."""
    rng = np.random.default_rng(0)
    for side, trials in (16, 100), (128, 8):
        found = []
        for trial in range(trials):
            mask = rng.random((side, side)) > 0.05 * (trial % 2)
            curves = detector(LAWS[law](rng, (side, side, channels)), mask=mask, channel_axis=-1)
            found += curves.log10_nfa[np.unique(curves.source, return_index=True)[1]].tolist()
        for eps in 0.01, 0.1, 1, 10:
            assert np.sum(np.array(found) < np.log10(eps)) <= eps * trials


@pytest.mark.parametrize("law", ["binary 3.0%", "poisson 0.05"])
def test_the_bound_keeps_its_margin_on_the_hardest_noises(law):
    """The test above would pass with every NFA divided by 100, because the bound would still hold:
    at ε = 1 these frames give about ε/1000 false alarms. So this holds them to ε/250."""
    rng, trials, detector = (
        np.random.default_rng(0),
        5000,
        sl.EdgelContours(eps=100, noise="independent"),
    )
    found = np.concatenate([detector(LAWS[law](rng, (16, 16, 1))).log10_nfa for _ in range(trials)])
    assert np.sum(found < 0) <= trials / 250
    # The limit is tight enough to reveal NFAs that are 100, or even 10, times too small.
    assert np.sum(found - 1 < 0) > trials / 250
