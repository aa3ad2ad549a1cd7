"""What the tests of the pytest plugin use in place of a framework. It needs the fake driver."""

import ctypes
import functools
import os
from ctypes import byref, c_float, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path


@functools.cache
def driver():
    return ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    if error := getattr(driver(), name)(*arguments):
        raise RuntimeError(f"CUDA error {error}")


def make(name, *arguments, kind=c_void_p):
    call(name, byref(made := kind()), *arguments)
    return made


def use(device=0):
    call("cuInit", 0)
    call("cuCtxSetCurrent", make("cuDevicePrimaryCtxRetain", device))


def ensure_context():
    if not make("cuCtxGetCurrent"):
        use()


def allocate(size=64):
    ensure_context()
    return make("cuMemAlloc_v2", c_size_t(size), kind=c_uint64).value


def launch(symbol, *arguments, stream=None):
    ensure_context()
    kernel = make("cuModuleGetFunction", make("cuModuleLoadData", b"image"), symbol.encode())
    pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
    call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, stream, pointers, None)


def sync():
    call("cuCtxSynchronize")


def fill(address, count, value):
    launch("set", c_uint64(address), c_uint(count), c_float(value))


def download(address, count):
    values = (c_float * count)()
    call("cuMemcpyDtoH_v2", values, c_uint64(address), c_size_t(4 * count))
    return list(values)


def poke(address=0):
    launch("_Z4pokePh", c_uint64(address))


def fail_assert():
    launch("cufault_assert")


def work():
    """Fails in a process whose context has."""
    fill(address := allocate(), 16, 1)
    assert download(address, 16) == [1] * 16


def note(event):
    with Path("events").open("a") as events:
        print(event, os.getpid(), file=events)
