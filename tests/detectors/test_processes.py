"""Detectors among threads, processes and signals."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import skimage.data
import sureline as sl
from support.detectors import DETECTORS, assert_same, photograph

needs_posix = pytest.mark.skipif(os.name != "posix", reason="fork and SIGINT are POSIX")


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_detectors_results_and_errors_pass_through_a_pool_of_processes(method):
    image = photograph()
    expected = [detector(image) for detector in DETECTORS.values()]
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        for detector, curves in zip(DETECTORS.values(), expected, strict=True):
            assert_same(pool.submit(detector, image).result(timeout=60), curves)
            with pytest.raises(ValueError, match="empty"):
                pool.submit(detector, image[:0]).result(timeout=60)


@pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
def test_a_detector_is_a_frozen_value_that_its_repr_rebuilds(detector):
    assert eval(repr(detector), dict(vars(sl))) == detector == pickle.loads(pickle.dumps(detector))
    assert hash(detector.with_eps(0.5).with_eps(detector.eps)) == hash(detector)
    with pytest.raises(AttributeError):
        detector.eps = 2


@pytest.mark.parametrize("detector", DETECTORS.values(), ids=DETECTORS)
def test_several_python_threads_get_the_same_result(detector):
    with ThreadPoolExecutor(4) as pool:
        for curves in pool.map(detector, [photograph()] * 8):
            assert_same(curves, detector(photograph()))


def test_the_result_does_not_depend_on_the_number_of_threads():
    program = (
        "import pickle, sys; detectors, images = pickle.load(sys.stdin.buffer);"
        "pickle.dump([d(u) for d in detectors for u in images], sys.stdout.buffer)"
    )
    smooth = np.sqrt(skimage.data.camera() + np.random.default_rng(0).random((512, 512)))
    job = pickle.dumps(([*DETECTORS.values()], [skimage.data.chelsea(), smooth]))

    def results(threads):
        environment = os.environ | {"RAYON_NUM_THREADS": threads}
        command = [sys.executable, "-c", program]
        return pickle.loads(subprocess.check_output(command, input=job, env=environment))

    for found, expected in zip(results("5"), results("1"), strict=True):
        assert_same(found, expected)


@needs_posix
@pytest.mark.usefixtures("ctrl_c_works")
@pytest.mark.parametrize("name", ["maximal", "edgels"])
def test_another_thread_runs_during_a_call_and_its_ctrl_c_stops_it(name):
    image = np.tile(skimage.data.grass(), (10, 10))
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt) as raised:
        DETECTORS[name](image)
    assert "_core." in str(raised.traceback[-1].statement)
    assert len(DETECTORS[name](photograph()))
