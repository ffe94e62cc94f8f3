"""Memory stays in proportion to the pixels. `benchmarks/growth.py` also times these cases."""

import sys

import growth
import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(("case", "most"), [("spiral", 120), ("text", 200), ("polygons", 150)])
def test_hard_content_takes_so_many_bytes_a_pixel(case, most, monkeypatch):
    monkeypatch.setenv("RAYON_NUM_THREADS", "2")
    _, size, bytes_a_pixel = growth.in_own_process(case, 1500, runs=1)
    assert size > 0
    assert bytes_a_pixel < most
