"""Python programs under the fence: their frames, and what is adapted as they import it."""

import sys
from pathlib import Path

import pytest
from driver_programs import needs_plain_shim, recorded

pytestmark = needs_plain_shim

START = """import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
def allocate(size):
    cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(size))
"""

CUPY = """import types
class MemoryPool:
    def __init__(self, allocator=None): pass
    def malloc(self, size): return "from a pool"
memory = types.SimpleNamespace(
    MemoryPool=MemoryPool, Memory=lambda size: size, MemoryPointer=lambda size, _: f"own {size}"
)
cuda = types.SimpleNamespace(memory=memory, MemoryPool=MemoryPool, allocator="the pool's")
cuda.set_allocator = lambda allocator: setattr(cuda, "allocator", allocator)
_default_memory_pool = MemoryPool()
"""

INDUCTOR = """from types import SimpleNamespace
config = SimpleNamespace(triton=SimpleNamespace(cudagraph_trees=True))
def cudagraphify(model, **options): return "a graph"
"""


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def python(script, flags=(), file="program.py", **variables):
    write(file, script)
    done = recorded("fence", flags, [sys.executable, file], **variables)
    assert done.record["program"]["status"] == 0, done.errors
    return done


def python_frames(leak):
    frames = (each for each in leak["stack"] if not each["module"])
    return [(each["function"], each["file"], each["line"]) for each in frames]


def test_each_line_of_a_loop_has_its_own_stack():
    done = python(START + "for _ in range(50):\n    allocate(2)\n    allocate(1)\n")
    inner = ("allocate", "program.py", 8)
    assert [(leak["bytes"], python_frames(leak)) for leak in done.record["leaks"]] == [
        (100, [inner, ("<module>", "program.py", 10)]),
        (50, [inner, ("<module>", "program.py", 11)]),
    ]


@pytest.mark.parametrize("name", ["größe", "分配", "𠀀"])
def test_frames_keep_names_that_are_not_ascii(name):
    done = python(START + f"def {name}(): allocate(8)\n{name}()\n", file=f"{name}.py")
    assert python_frames(done.record["leaks"][0])[1] == (name, f"{name}.py", 9)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [([], "own 8 own 8 None True"), (["--keep-pools"], "from a pool from a pool the pool's False")],
)
def test_cupy_asks_the_driver_for_each_array(flags, expected):
    write("cupy/__init__.py", CUPY)
    script = """import cupy, os
print(cupy._default_memory_pool.malloc(8), cupy.cuda.MemoryPool().malloc(8), cupy.cuda.allocator,
      os.environ.get("CUFAULT_CUPY_UNPOOLED") == str(os.getpid()))
"""
    assert python(script, flags).lines == [expected]


def test_an_unknown_version_of_a_framework_still_imports():
    write("cupy/__init__.py")
    done = python("import cupy; print('imported')")
    assert done.lines == ["imported"]
    assert "cannot adapt cupy" in done.errors


def test_inductor_runs_its_kernels_without_a_graph_and_a_fork_collects_no_tensor():
    write("torch/__init__.py")
    write("torch/_inductor/__init__.py")
    write("torch/_inductor/compile_fx.py", INDUCTOR)
    script = """import gc, os, torch
from torch._inductor import compile_fx
print(compile_fx.cudagraphify("the model", device=0), compile_fx.config.triton.cudagraph_trees)
print(type(torch.__loader__).__name__, flush=True)
frozen = gc.get_freeze_count()
if os.fork() == 0:
    print(gc.get_freeze_count() > frozen)
else:
    os.wait()
"""
    assert python(script).lines == ["the model False", "SourceFileLoader", "True"]


def test_a_framework_is_neither_imported_nor_needed():
    write("cupy/notes.txt")
    script = """import importlib.util, sys
print("torch" in sys.modules, importlib.util.find_spec("cupy").origin)
import cupy
"""
    assert python(script, PYTHONPATH="").lines == ["False None"]


def test_the_users_own_path_and_sitecustomize_are_kept():
    write("own/sitecustomize.py", "print('customized')")
    write("own/helper.py", "print('helped')")
    script = """import helper, sitecustomize, sys
print(sitecustomize.__file__)
print(sys.path[1])
"""
    own = Path("own").absolute()
    done = python(script, PYTHONPATH=str(own))
    assert done.lines == ["customized", "helped", str(own / "sitecustomize.py"), str(own)]
