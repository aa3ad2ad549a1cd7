#pragma once

#include <cstddef>
#include <vector>

#include <cufault/model/benchmark.hpp>

// How a run's samples are spread over processes. A time that involves the host differs from one
// process to the next by more than it varies within one, and a busy host slows whole seconds.

namespace cufault {

/// How many fresh processes a benchmark needs for an interval that covers that noise.
int default_processes(const BenchmarkInfo& info);

/// One process's share of `samples`, rounded up, and no fewer than a suite accepts.
int samples_per_process(int samples, int processes);

/// The order of a run's processes, as indices into `processes`, which has each benchmark's count.
/// Every benchmark first runs once, in order. Its other processes are spread evenly over the run.
std::vector<std::size_t> interleave(const std::vector<int>& processes);

}  // namespace cufault
