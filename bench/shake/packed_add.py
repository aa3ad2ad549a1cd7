"""Has the driver compile a packed add that driver 580 gets wrong, between two right kernels."""

import ctypes
import sys

BODIES = {
    "before": "add.u32 value, value, 5;",
    "packed_add": """mov.b32 constant, 0x00030003;
                     add.s16x2 value, value, constant;
                     mov.b32 {low, high}, value;
                     cvt.u32.u16 value, low;""",
    "after": "mul.lo.u32 value, value, 7;",
}
KERNEL = """.visible .entry {name}(.param .u64 cell) {{
    .reg .b64 address; .reg .b32 value, constant; .reg .b16 low, high;
    ld.param.u64 address, [cell];
    ld.global.u32 value, [address];
    {body}
    st.global.u32 [address], value;
    ret;
}}"""


def main() -> None:
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if error := getattr(driver, name)(*arguments):
            sys.exit(f"{name} failed with {error}")

    context, module, kernel, cell = (ctypes.c_void_p() for _ in range(4))
    ptx = ".version 8.0\n.target sm_90\n.address_size 64\n" + "\n".join(
        KERNEL.format(name=name, body=body) for name, body in BODIES.items()
    )
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", ctypes.byref(module), ptx.encode())
    call("cuMemAlloc_v2", ctypes.byref(cell), 4)
    call("cuMemsetD32_v2", cell, 1, 1)
    for name in BODIES:
        call("cuModuleGetFunction", ctypes.byref(kernel), module, name.encode())
        arguments = (ctypes.c_void_p * 1)(ctypes.addressof(cell))
        call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
    result = ctypes.c_uint32()
    call("cuMemcpyDtoH_v2", ctypes.byref(result), cell, 4)
    print(result.value)


if __name__ == "__main__":
    main()
