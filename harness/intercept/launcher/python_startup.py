"""Runs as sitecustomize under `fence`, `trace` and `shake`, for what no variable can do.

It imports no framework: each is adapted when the program imports it. Every Python 3 that the
program starts runs this file, so it keeps to old syntax.
"""

import gc
import os
import sys
from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would slow every start.
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


def unpool_cupy(cupy: "Any") -> None:
    """Has CuPy ask the driver for each array, also where the program makes a pool of its own."""
    memory = cupy.cuda.memory
    is_stream_ordered = "CUFAULT_STREAM_ORDERED" in os.environ
    kept_for_graphs = []

    def is_capturing() -> bool:
        stream = cupy.cuda.get_current_stream()
        return bool(stream.ptr and stream.is_capturing())

    class Unpooled(memory.MemoryPool):  # type: ignore[misc, name-defined]
        def __init__(self, allocator: "Any" = None) -> None:
            super().__init__(allocator)
            self.upstream = allocator

        def malloc(self, size: int) -> "Any":
            if self.upstream is not None:
                return self.upstream(size)
            if is_stream_ordered and not is_capturing():
                return memory.malloc_async(size)
            pointer = memory.MemoryPointer(memory.Memory(size), 0)
            if is_stream_ordered:  # A graph goes on using it, as it would the pool's.
                kept_for_graphs.append(pointer)
            return pointer

    cupy.cuda.MemoryPool = memory.MemoryPool = Unpooled
    vars(cupy)["_default_memory_pool"] = Unpooled()
    cupy.cuda.set_allocator(Unpooled().malloc if is_stream_ordered else None)
    note_cupy_unpooled()
    os.register_at_fork(after_in_child=note_cupy_unpooled)


def note_cupy_unpooled() -> None:
    """For the shim, which reports a pool that stays on, as in a child that skips this file."""
    os.environ["CUFAULT_CUPY_UNPOOLED"] = str(os.getpid())


def protect_forked_children(_torch: "Any") -> None:
    """A DataLoader's worker must not collect an inherited tensor, since it cannot call cudaFree."""
    os.register_at_fork(after_in_child=gc.freeze)


def skip_inductor_graphs(compile_fx: "Any") -> None:
    """Runs the same compiled kernels one by one. Inductor's graphs need PyTorch's pool."""
    compile_fx.config.triton.cudagraph_trees = False
    compile_fx.cudagraphify = lambda model, *_arguments, **_options: model


ADAPTERS = {
    "cupy": unpool_cupy,
    "torch": protect_forked_children,
    "torch._inductor.compile_fx": skip_inductor_graphs,
}


class AdaptingLoader:
    def __init__(self, loader: "Any") -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        name = module.__spec__.name
        try:
            ADAPTERS[name](module)
        except (AttributeError, TypeError) as error:  # An unknown version must still import.
            print(f"cufault: cannot adapt {name} to run without its pool: {error}", file=sys.stderr)


class AdaptingFinder:
    def find_spec(self, name: str, path: "Any", target: "Any" = None) -> "ModuleSpec | None":
        if name not in ADAPTERS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = (
                finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            )
            if spec is not None:
                if spec.origin is not None:  # Not a mere folder of that name.
                    spec.loader = AdaptingLoader(spec.loader)
                found: ModuleSpec = spec
                return found
        return None


def run_hidden_sitecustomize() -> None:
    """Runs the sitecustomize that Python would have found without this one."""
    sys.path.remove(__file__.rpartition("/")[0])
    this = sys.modules.pop(__name__)
    try:
        import_module(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


sys.meta_path.insert(0, AdaptingFinder())
run_hidden_sitecustomize()
