#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <cufault/bench.hpp>
#include <cufault/ops.hpp>

#include "validation.hpp"

// Every operation is timed in the same variants, so its file only describes the work.

namespace cufault::benchmarks {

struct Workload {
  const char* operation = "";
  std::vector<ops::Input> inputs;
  int axis = 0;
  ops::Output output;
  ops::Input expected;  ///< The float64 reference, in the output's type.
  double tolerance = 0;
  bool adds_to_output = false;
  std::uint64_t bytes = 0;
  /// What a check outside the kernel has to look at.
  std::vector<Range> ranges;
  std::function<void(ops::Context&, Checks)> run;
};

/// A shape whose launches are timed one by one. Its tensors take `bytes` of the GPU's memory.
BenchmarkInfo on_the_gpu(const std::string& name, std::uint64_t bytes);

/// A shape so small that the host sets the pace, timed over a pipeline.
BenchmarkInfo in_a_pipeline(const std::string& name);

void measure_variants(Bench& bench, const Workload& workload);

/// "32768x1000".
std::string shape_name(const ops::Shape& shape);

std::uint64_t bytes_of(ops::Type type, const ops::Shape& shape);

}  // namespace cufault::benchmarks
