#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace cufault {

/// A framework that carves its arrays from a pool, and can be told not to.
struct Framework {
  std::string_view name;
  std::string_view module;  ///< Part of the path of the library that allocates.
  const char* variable;     ///< Its pool is off if this has `value`.
  /// Null if python_startup.py sets it, to the process's ID, once it has turned the pool off.
  const char* value;
  std::size_t min_alignment;
  /// Whether a graph that it captures goes on using memory that it has freed.
  bool graphs_own_memory;
  std::string_view remedy;  ///< For a pool that is still on.
};

inline constexpr auto frameworks = std::to_array<Framework>({
    {"PyTorch", "/libc10_cuda.so", "PYTORCH_NO_CUDA_MEMORY_CACHING", "1", 1, true,
     "Have the program leave PYTORCH_NO_CUDA_MEMORY_CACHING=1 as it is"},
    {"CuPy", "/cupy_backends/", "CUFAULT_CUPY_UNPOOLED", nullptr, 1, true,
     "Run Python without -E, -I or -S, and keep cufault's folder first on PYTHONPATH"},
    // Its "platform" allocator maps pages itself. XLA refuses a result that is less aligned.
    {"JAX", "/xla_cuda_plugin.so", "XLA_PYTHON_CLIENT_ALLOCATOR", "cuda_async", 256, false,
     "Have the program leave XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async as it is"},
});

}  // namespace cufault
