"""Synchronises, which tests/gpu makes fail, and then prints "function=code" for valid calls."""

from ctypes import CDLL, byref, c_float, c_int, c_size_t, c_uint64, c_void_p

PTX = b".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry idle() { ret; }\n"

cuda = CDLL("libcuda.so.1")
context, module, kernel, stream, event, graph, pool = (c_void_p() for _ in range(7))
memory = c_uint64()
for code in (
    cuda.cuInit(0),
    cuda.cuDevicePrimaryCtxRetain(byref(context), 0),
    cuda.cuCtxSetCurrent(context),
    cuda.cuModuleLoadData(byref(module), PTX),
    cuda.cuModuleGetFunction(byref(kernel), module, b"idle"),
    cuda.cuStreamCreate(byref(stream), 1),
    cuda.cuEventCreate(byref(event), 0),
    cuda.cuEventRecord(event, stream),
    cuda.cuGraphCreate(byref(graph), 0),
    cuda.cuDeviceGetDefaultMemPool(byref(pool), 0),
    cuda.cuMemAlloc_v2(byref(memory), c_size_t(4096)),
):
    assert code == 0


def out():
    return byref(c_uint64())


CALLS = {
    "cuCtxSynchronize": (),
    "cuCtxGetCurrent": (out(),),
    "cuCtxGetDevice": (out(),),
    "cuCtxGetId": (context, out()),
    "cuCtxGetApiVersion": (context, out()),
    "cuCtxSetCurrent": (context,),
    "cuCtxPushCurrent_v2": (context,),
    "cuCtxPopCurrent_v2": (out(),),
    "cuCtxGetLimit": (out(), 0),
    "cuDeviceGetAttribute": (out(), 1, 0),
    "cuDeviceGetDefaultMemPool": (out(), 0),
    "cuThreadExchangeStreamCaptureMode": (byref(c_int()),),
    "cuPointerGetAttribute": (out(), 2, memory),
    "cuMemGetAddressRange_v2": (out(), out(), memory),
    "cuMemGetInfo_v2": (out(), out()),
    "cuMemPoolTrimTo": (pool, c_size_t(0)),
    "cuMemsetD2D32_v2": (memory, c_size_t(512), 0, c_size_t(1), c_size_t(1)),
    "cuFuncGetAttribute": (out(), 0, kernel),
    "cuOccupancyMaxActiveBlocksPerMultiprocessor": (out(), kernel, 32, c_size_t(0)),
    "cuModuleGetFunction": (out(), module, b"idle"),
    "cuStreamIsCapturing": (stream, out()),
    "cuStreamGetPriority": (stream, out()),
    "cuEventElapsedTime": (byref(c_float()), event, event),
    "cuGraphInstantiateWithFlags": (out(), graph, c_uint64(0)),
    "cuGraphDestroy": (graph,),
    "cuModuleUnload": (module,),
}
for name, arguments in CALLS.items():
    print(f"{name}={getattr(cuda, name)(*arguments)}")
