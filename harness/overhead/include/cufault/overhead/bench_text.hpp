#pragma once

#include <string>

#include <cufault/overhead/bench_record.hpp>

namespace cufault {

/// A run of benchmarks for a person: the gate's verdict first, then a table for each.
std::string bench_text(const BenchRecord& record);

}  // namespace cufault
