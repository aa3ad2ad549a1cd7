"""Calls the driver through ctypes, so the native stack is the same for both of its allocations."""

import ctypes
import sys

cuda = ctypes.CDLL("libcuda.so.1")


def allocate():
    return cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(4000))  # @alloc


def checked():
    if allocate() != 0:  # @checked
        sys.exit("out of memory")


def unchecked():
    print("code", allocate())  # @unchecked


context = ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
checked()
unchecked()
