"""Children that multiprocessing forks."""

import multiprocessing
import os
import subprocess
import sys
import threading

import pytest

import voxspan
from voxspan import _devices

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def in_child(work):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(work()))
    child.start()
    sender.close()
    try:
        assert receiver.poll(30), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


def ball(devices=None):
    return voxspan.sphere(20, voxel=1, devices=devices)


def volume(grid, **keys):
    return grid.offset(1, **keys).to_mesh().measure()["volume"]


def test_children_and_grandchildren_use_inherited_and_new_grids():
    grid = ball(voxspan.Devices("cpu", threads=3))
    expected = volume(grid)
    assert in_child(lambda: volume(grid)) == expected
    assert in_child(lambda: volume(ball(voxspan.Devices("cpu", threads=3)))) == expected
    assert in_child(lambda: (volume(grid), in_child(lambda: volume(grid)))) == (expected, expected)


def test_a_child_has_default_devices_even_if_their_lock_was_held():
    expected = volume(ball())
    with _devices._lock:
        assert in_child(lambda: volume(ball())) == expected


def test_a_child_keeps_a_default_on_the_cpu():
    previous, cpu = voxspan.default_devices(), voxspan.Devices("cpu")
    voxspan.set_default_devices(cpu)
    try:
        assert in_child(lambda: voxspan.default_devices() is cpu)
    finally:
        voxspan.set_default_devices(previous)


def test_another_thread_may_be_in_a_call():
    grid = ball(voxspan.Devices("cpu", threads=3))
    expected = volume(grid)
    has_begun, may_end = threading.Event(), threading.Event()

    def pause(fraction):
        has_begun.set()
        may_end.wait()

    other = threading.Thread(target=lambda: volume(grid, progress=pause))
    other.start()
    try:
        assert has_begun.wait(30)
        assert in_child(lambda: volume(grid)) == expected
    finally:
        may_end.set()
        other.join()


IMPORT_IN_CHILD = """
import ctypes, os, signal
ctypes.CDLL("libgomp.so.1").GOMP_parallel(ctypes.CDLL(None).getpid, None, 3, 0)
if os.fork() == 0:
    signal.alarm(30)
    import voxspan
    grid = voxspan.sphere(20, voxel=1, devices=voxspan.Devices("cpu", threads=3))
    print(grid.offset(1).to_mesh().measure()["volume"])
else:
    os.wait()
"""


def test_the_child_may_be_first_to_import_it_after_another_library_used_openmp():
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", IMPORT_IN_CHILD], capture_output=True, text=True, check=False,
                          env=environment)
    if "libgomp.so.1: cannot open" in done.stderr:
        pytest.skip("GCC's OpenMP is missing")
    assert done.stdout, done.stderr
    assert float(done.stdout) == volume(ball(voxspan.Devices("cpu")))


def test_gpus_stay_with_the_parent():
    try:
        grid = ball(voxspan.Devices("cuda", memory="peer"))
    except voxspan.UnsupportedError:
        pytest.skip("there is no GPU")

    def complaint():
        with pytest.raises(voxspan.DeviceError) as caught:
            volume(grid)
        return str(caught.value)

    assert "'spawn'" in in_child(complaint)
    assert in_child(lambda: volume(ball(voxspan.Devices("auto")))) == volume(grid)
