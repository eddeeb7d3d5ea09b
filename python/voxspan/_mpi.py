"""A vxs_transport over an mpi4py communicator, so that the library itself needs no MPI."""

import ctypes
import importlib
import traceback
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_bool, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

import numpy as np

# MPI counts bytes in an int.
_PART_BYTES = 1 << 30

# Maxima are taken as signed numbers, since MPI libraries have compared unsigned ones wrongly.
_SIGN = np.uint64(1 << 63)


class Message(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("bytes", c_size_t), ("rank", c_uint32), ("is_sent", c_bool))


Reduce = CFUNCTYPE(c_bool, c_void_p, c_uint32, c_uint32, POINTER(c_uint64))
Exchange = CFUNCTYPE(c_bool, c_void_p, c_size_t, POINTER(Message))


class Transport(ctypes.Structure):
    _fields_ = (("struct_size", c_size_t), ("rank", c_uint32), ("rank_count", c_uint32), ("machine_rank", c_uint32),
                ("machine_rank_count", c_uint32), ("user", c_void_p), ("reduce", Reduce), ("exchange", Exchange),
                ("release", c_void_p))


# Arrays may keep a device mesh running after its Devices has gone, so transports stay.
_transports: list[Transport] = []


def _as_callback(work: Callable[..., None]) -> Callable[..., bool]:
    def callback(_: object, *arguments: Any) -> bool:
        try:
            work(*arguments)
        except BaseException:
            traceback.print_exc()
            return False
        return True

    return callback


def transport_over(communicator: Any) -> int:
    """The address of a transport. Every rank must call this."""
    mpi = importlib.import_module("mpi4py.MPI")
    own = communicator.Dup()

    def reduce(sum_count: int, max_count: int, words: Any) -> None:
        sums, maxima = np.split(np.ctypeslib.as_array(words, (sum_count + max_count,)), [sum_count])
        if sum_count:
            own.Allreduce(mpi.IN_PLACE, [sums, mpi.UINT64_T], mpi.SUM)
        if max_count:
            maxima ^= _SIGN
            own.Allreduce(mpi.IN_PLACE, [maxima, mpi.INT64_T], mpi.MAX)
            maxima ^= _SIGN

    def exchange(count: int, messages: Any) -> None:
        requests = []
        for message in messages[:count]:
            for offset in range(0, message.bytes, _PART_BYTES):
                part = mpi.memory.fromaddress(message.data + offset, min(message.bytes - offset, _PART_BYTES))
                requests.append((own.Isend if message.is_sent else own.Irecv)([part, mpi.BYTE], message.rank))
        mpi.Request.Waitall(requests)

    machine = own.Split_type(mpi.COMM_TYPE_SHARED)
    _transports.append(Transport(ctypes.sizeof(Transport), own.rank, own.size, machine.rank, machine.size, None,
                                 Reduce(_as_callback(reduce)), Exchange(_as_callback(exchange)), None))
    machine.Free()
    return ctypes.addressof(_transports[-1])
