"""A lack of memory is an error, and the process goes on."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import sureline as sl
from PIL import Image
from support.detectors import DETECTORS, assert_same, photograph
from sureline._detectors import guard

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux says what is left")

CAPPED = """
import re, resource, sys
import numpy as np, sureline as sl
from sureline._cli.main import main
used = int(re.search(r"VmData:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (used + 300 * 2**20,) * 2)
"""


def capped(program, folder):
    environment = os.environ | {"RAYON_NUM_THREADS": "2"}
    command = [sys.executable, "-c", CAPPED + program]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    "call",
    [
        "sl.detect(np.tile(small, (60, 60)))",
        "sl.level_lines(small, np.linspace(1, 254, 9000))",
        "sl.level_lines(small, [99]).to_labels((20_000, 20_000))",
    ],
)
def test_what_cannot_fit_raises_and_the_next_call_works(call, tmp_path):
    program = f"""
small = np.random.default_rng(0).integers(0, 256, (128, 128), "u1")
try:
    {call}
except MemoryError as error:
    print(error)
print(len(sl.level_lines(small, [99])) > 0)
"""
    done = capped(program, tmp_path)
    assert done.stdout.startswith("there is not enough memory for"), done.stderr
    assert (done.returncode, done.stdout.split()[-1]) == (0, "True")


def test_the_command_names_a_huge_image_and_does_the_rest(tmp_path):
    for name in "az":
        Image.fromarray(photograph()).save(tmp_path / f"{name}.png")
    Image.fromarray(photograph()).resize((8000, 8000), 0).save(tmp_path / "huge.bmp")
    for options in [], ["--resume"]:
        done = capped(f"sys.exit(main({['.', '-o', 'out', *options]}))", tmp_path)
        assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
        assert "huge.bmp" in done.stderr
        assert "not enough memory" in done.stderr
        assert sorted(path.name for path in tmp_path.glob("out/*.svg")) == ["a.svg", "z.svg"]


@pytest.fixture
def _nothing_surely_fits(monkeypatch):
    monkeypatch.setattr(guard, "fits", lambda _: False)


@pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
def test_work_that_only_might_not_fit_gives_its_usual_result(detector, request):
    expected = detector(photograph())
    request.getfixturevalue("_nothing_surely_fits")
    found = detector(photograph())
    assert_same(found, expected)
    assert found.to_svg() == expected.to_svg()


@pytest.mark.usefixtures("_nothing_surely_fits")
def test_being_killed_is_a_memory_error_and_other_errors_are_themselves():
    parent, image = os.getpid(), sl.Image(np.eye(9))

    def killed():
        assert os.getpid() != parent
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(MemoryError, match="9 x 9 pixels"):
        guard.guarded(killed, image)
    with pytest.raises(ZeroDivisionError):
        guard.guarded(lambda: 1 / 0, image)


@pytest.mark.usefixtures("_nothing_surely_fits")
def test_a_users_own_step_runs_in_the_users_process():
    seen = []
    found = (sl.Contours() >> (lambda curves, _: seen.append(curves) or curves))(photograph())
    assert_same(seen[0], found)
