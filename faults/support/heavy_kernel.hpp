#pragma once

#include <vector>

#include <cufault/suite.hpp>

// A kernel that needs over 160 registers a thread, and so cannot have a block of 1,024.

namespace cufault::faults {

int max_heavy_threads();

/// Launches one block, with a thread for each value, and leaves the launch's error unread.
void queue_heavy_kernel(cudaStream_t stream, Buffer<unsigned>& values);

/// What it should write.
std::vector<unsigned> heavy_results(std::size_t threads);

}  // namespace cufault::faults
