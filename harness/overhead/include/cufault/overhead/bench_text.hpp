#pragma once

#include <string>

#include <cufault/overhead/bench_record.hpp>

namespace cufault {

/// A run of benchmarks as text: the verdict on the budget, then a table for each benchmark.
std::string bench_text(const BenchRecord& record);

}  // namespace cufault
