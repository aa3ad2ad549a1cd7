#pragma once

#include <cuda_runtime_api.h>

#include <cufault/ops/view.hpp>

// Outputs are checked on the GPU: some have 67 million elements, and are checked for each variant.

namespace cufault::benchmarks {

/// Fills the output with a value that no benchmark expects.
void poison(const ops::Output& output, cudaStream_t stream);
void zero(const ops::Output& output, cudaStream_t stream);

/// Whether every value is within `tolerance` * (1 + |expected|). NaN agrees with nothing.
bool agree(const ops::Input& actual, const ops::Input& expected, double tolerance,
           cudaStream_t stream);

}  // namespace cufault::benchmarks
