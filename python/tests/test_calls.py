"""Errors, warnings, progress, threads, devices and pickles."""

import gc
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import voxspan


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ball():
    return voxspan.sphere(6, 0.5)


def test_errors_are_pythons_own(ball):
    Path("bad.vdb").write_bytes(b" BDV" + bytes(4) + bytes([224, 0, 0, 0]) + bytes(9))
    small = voxspan.Devices("cpu", max_memory="64M")
    for kind, words, call in (
            (FileNotFoundError, "absent.vdb", lambda: voxspan.read("absent.vdb")),
            (FileNotFoundError, "cannot write", lambda: ball.write("absent/a.vdb")),
            (voxspan.FormatError, "bad.vdb", lambda: voxspan.read("bad.vdb")),
            (ValueError, "sigma='-1'", lambda: ball.blur(-1)),
            (ValueError, "D '#'", lambda: ball.offset("#")),
            (ValueError, r"run to_level_set\(\) first", lambda: ball.to_mesh().offset(1)),
            (MemoryError, "memory", lambda: voxspan.sphere(3000, 1, devices=small)),
            (ValueError, "device mesh", lambda: ball | ball.to(small))):
        with pytest.raises(kind, match=words) as caught:
            call()
        assert isinstance(caught.value, voxspan.Error)
    with pytest.raises(ValueError, match="null byte"):
        ball.rename("a\0b")


def test_a_warning_blames_the_caller(ball, capfd):
    with pytest.warns(voxspan.VoxspanWarning, match="consumed") as caught:
        ball.offset(-7)
    assert caught[0].filename == __file__ and capfd.readouterr() == ("", "")


def test_progress_rises_and_can_cancel(ball):
    fractions = []
    ball.shell(1, progress=lambda fraction: fractions.append((fraction, ball.name)[0]))
    assert fractions == sorted(fractions) and fractions[-1] == 1
    with pytest.raises(ZeroDivisionError):
        ball.write("a.vdb", progress=lambda _: 1 / 0)
    assert not os.listdir()


def test_ctrl_c_cancels_a_step_that_has_released_the_gil(ball):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts with it ignored.
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        voxspan.sphere(150, 1).smooth(iterations=100000)
    assert ball.offset(1).is_level_set


def test_threads_share_items(ball):
    volumes = {}

    def work(number):
        volumes[number] = ball.offset(number % 2).measure()["volume"]

    threads = [threading.Thread(target=work, args=(number,)) for number in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert volumes == {number: ball.offset(number % 2).measure()["volume"] for number in range(6)}


def test_an_item_outlives_its_devices_and_has_the_same_bytes_on_any(ball):
    split = ball.to(voxspan.Devices("cpu", split=3, p2p=False))
    gc.collect()
    assert (split.devices.backend, split.devices.count) == ("cpu", 3)
    split.shell(1).write("a.vdb")
    ball.shell(1).write("b.vdb")
    assert Path("a.vdb").read_bytes() == Path("b.vdb").read_bytes()


def test_items_are_pickled(ball):
    for item in ball, ball.to_mesh(normals=True), ball.merge(ball.to_fog().rename("fog")):
        copy = pickle.loads(pickle.dumps(item))
        assert type(copy) is type(item) and repr(copy) == repr(item) and copy.measure() == item.measure()


# As in tests/cluster/common.sh, for containers with few cores.
MPI_SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_hwloc_base_binding_policy": "none",
                "OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
                "OMPI_MCA_btl_vader_single_copy_mechanism": "none", "OMPI_MCA_plm": "isolated",
                "OMPI_MCA_oob_tcp_if_include": "lo", "HWLOC_COMPONENTS": "-gl,-opencl"}

RANK = """
import voxspan
from mpi4py import MPI
devices = voxspan.Devices("cpu", threads=1, communicator=MPI.COMM_WORLD)
ball = voxspan.sphere(30, 0.5, devices=devices)
assert devices.count == 3 and all(each["leaves"] for each in ball.placement()["segments"])
try:
    voxspan.read("absent.vdb", devices=devices)
except FileNotFoundError:
    ball.shell(1).to_mesh().write("ranks.ply")
"""


def test_ranks_give_the_bytes_of_one_process():
    pytest.importorskip("mpi4py")
    if not shutil.which("mpirun"):
        pytest.skip("no mpirun")
    subprocess.run(["mpirun", "-n", "3", sys.executable, "-c", RANK], check=True, timeout=120, stdin=subprocess.DEVNULL,
                   env={**MPI_SETTINGS, **os.environ})
    voxspan.sphere(30, 0.5).shell(1).to_mesh().write("one.ply")
    assert Path("ranks.ply").read_bytes() == Path("one.ply").read_bytes()
