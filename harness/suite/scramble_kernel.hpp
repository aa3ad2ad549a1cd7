#pragma once

#include <cuda_runtime_api.h>

namespace cufault::detail {

inline constexpr unsigned scramble_factor = 2654435761U;

/// Each thread writes `(thread + 1) * scramble_factor`.
void launch_scramble(unsigned* values, unsigned threads, cudaStream_t stream);

}  // namespace cufault::detail
