#pragma once

#include <string>

#include <cufault/overhead/bench_record.hpp>

namespace cufault {

/// The verdict on the budget, and then a table for each benchmark.
std::string bench_text(const BenchRecord& record);

/// A "cufault-bench" document.
std::string bench_json(const BenchRecord& record);

}  // namespace cufault
