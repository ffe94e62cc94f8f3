"""`detect_many`, on threads, processes and a Dask cluster."""

import itertools
import multiprocessing
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import sureline as sl
from distributed import Client, LocalCluster
from PIL import Image
from support.curves import disc

DETECTOR = sl.MeaningfulBoundaries()


def centres(results):
    return [round(curves.table()["centroid_x"][0]) for curves in results]


def assert_runs_a_mixed_batch(executor, folder):
    Image.fromarray(disc(40)).save(folder / "good.png")
    (folder / "bad.png").write_text("not an image")
    images = [disc(20), folder / "bad.png", str(folder / "good.png"), np.zeros(5), disc(20)]
    results = list(sl.detect_many(images, DETECTOR, executor=executor, errors="return"))
    for image, curves in zip(images[::2], results[::2], strict=True):
        np.testing.assert_equal(curves._columns(), DETECTOR(image)._columns())
    assert centres(results[::2]) == [20, 40, 20]
    bad_file, bad_array = pickle.loads(pickle.dumps(results[1::2]))
    assert (bad_file.index, bad_file.path, bad_array.path) == (1, folder / "bad.png", None)
    assert "bad.png" in str(bad_file)
    assert str(bad_array).startswith("image 3: an image must have shape")


def test_on_local_threads(tmp_path):
    assert_runs_a_mixed_batch(None, tmp_path)


def test_on_spawned_processes(tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_runs_a_mixed_batch(pool, tmp_path)


def test_on_a_dask_cluster(tmp_path):
    def noting_the_process(curves, _image):
        return sl.Curves(curves.points, curves.offsets, source=[os.getpid()] * len(curves))

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path, **loopback) as c,
        Client(c) as client,
    ):
        assert_runs_a_mixed_batch(client.get_executor(), tmp_path)
        endless = (disc(20 + index % 50) for index in itertools.count())
        detector = DETECTOR >> noting_the_process
        results = sl.detect_many(endless, detector, executor=client.get_executor())
        taken = list(itertools.islice(results, 20))
        results.close()
        assert centres(taken) == list(range(20, 40))
        assert {curves.source[0] for curves in taken} <= set(client.run(os.getpid).values())


def test_results_keep_their_order_when_the_first_finishes_last():
    second_is_done = threading.Event()

    def detector(image):
        assert image[20, 60] > 100 or second_is_done.wait(30)
        curves = DETECTOR(image)
        second_is_done.set()
        return curves

    assert centres(sl.detect_many([disc(20), disc(60)], detector)) == [20, 60]


def test_an_endless_source_is_read_only_as_far_as_needed():
    counter = itertools.count()
    results = sl.detect_many((disc(30) for _ in counter), prefetch=3)
    assert next(counter) == 0
    assert all(len(curves) for curves in itertools.islice(results, 10))
    assert next(counter) == 1 + 10 + 2


def test_a_source_may_reuse_its_buffer():
    def camera():
        frame = disc(0)
        for x in range(20, 30):
            frame[:] = disc(x)
            yield frame

    assert centres(sl.detect_many(camera(), DETECTOR, prefetch=10)) == list(range(20, 30))


def test_a_failure_raises_in_its_turn_with_its_cause(tmp_path):
    results = sl.detect_many([disc(20), tmp_path / "gone.png", disc(30)], DETECTOR)
    assert len(next(results)) == 1
    with pytest.raises(sl.ImageError, match=r"image 1: .*gone\.png") as raised:
        next(results)
    assert isinstance(raised.value.__cause__, FileNotFoundError)


def test_a_source_that_breaks_loses_no_earlier_image():
    def source():
        yield from (disc(20), disc(30))
        raise OSError("unplugged")

    results = sl.detect_many(source(), DETECTOR)
    assert centres(itertools.islice(results, 2)) == [20, 30]
    with pytest.raises(OSError, match="unplugged"):
        next(results)


def test_stopping_early_cancels_waiting_work_and_leaves_the_executor_open():
    started, release = [], threading.Event()

    def detector(image):
        started.append(image)
        assert len(started) == 1 or release.wait(30)
        return DETECTOR(image)

    with ThreadPoolExecutor(1) as pool:
        results = sl.detect_many([disc(20)] * 9, detector, executor=pool, prefetch=9)
        next(results)
        results.close()
        release.set()
        assert pool.submit(len, started).result() <= 2


def test_progress_counts_the_images(capsys):
    list(sl.detect_many([disc(20)] * 3, DETECTOR, progress=True))
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"images": "photos"}, "several images"),
        ({"detector": sl.MeaningfulBoundaries}, "detector must be"),
        ({"errors": "ignore"}, "errors must be"),
        ({"prefetch": 0}, "prefetch must be"),
    ],
)
def test_bad_arguments_are_refused_at_once(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sl.detect_many(**{"images": []} | arguments)


def test_dask_takes_no_image_for_another(tmp_path):
    both = np.maximum(disc(20), disc(70))
    masked = [np.ma.MaskedArray(both, abs(np.indices(both.shape)[1] - x) > 20) for x in (20, 70)]
    with Client(
        n_workers=1,
        processes=False,
        protocol="tcp://",
        local_directory=tmp_path,
        dashboard_address="127.0.0.1:0",
        host="127.0.0.1",
    ) as client:

        def batch(images):
            return sl.detect_many(images, DETECTOR, executor=client.get_executor(), prefetch=9)

        assert centres(batch(masked)) == [20, 70]
        Image.fromarray(disc(30)).save(path := tmp_path / "a.png")
        first = batch([path] * 3)
        assert centres([next(first)]) == [30]
        Image.fromarray(disc(60)).save(tmp_path / "b.png")
        os.replace(tmp_path / "b.png", path)
        second = batch([path] * 3)
        assert centres([next(second)]) == [60]
        first.close()
        assert centres(second) == [60, 60]


@pytest.mark.parametrize("shape", [(40, 50), (40, 50, 3), (40, 50, 4)])
def test_one_picture_is_not_taken_for_its_rows(shape):
    with pytest.raises(TypeError, match="one image, not several"):
        sl.detect_many(np.zeros(shape))


def test_an_array_of_images_is_a_batch():
    assert centres(sl.detect_many(np.stack([disc(20), disc(60)]), DETECTOR)) == [20, 60]


def test_a_dead_worker_gives_an_error_for_each_image_left():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        results = sl.detect_many([1] * 4, os._exit, executor=pool, errors="return", prefetch=1)
        assert [(type(error), error.index) for error in results] == [
            (sl.ImageError, index) for index in range(4)
        ]


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.usefixtures("ctrl_c_works")
def test_ctrl_c_stops_the_detections_under_way():
    ended, main = threading.Event(), threading.get_ident()

    def tireless(image):
        try:
            time.sleep(0.1)
            signal.pthread_kill(main, signal.SIGINT)
            for _ in range(100_000):
                DETECTOR(image)
        except KeyboardInterrupt:
            ended.set()
            raise

    with pytest.raises(KeyboardInterrupt):
        list(sl.detect_many([disc(20)], tireless))
    assert ended.wait(30)
