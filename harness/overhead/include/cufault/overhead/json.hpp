#pragma once

#include <string>

#include <cufault/overhead/bench_record.hpp>

namespace cufault {

/// A "cufault-bench" document.
std::string bench_json(const BenchRecord& record);

}  // namespace cufault
