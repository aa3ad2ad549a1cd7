#pragma once

#include <cufault/compare/stored_record.hpp>

#include "json_reading.hpp"

namespace cufault {

/// The `results` of a cufault-run.
StoredResults read_cases(const JsonView& record);

/// The `benchmarks` of a cufault-bench.
StoredResults read_benchmarks(const JsonView& record);

/// The `results` of a cufault-bench.
std::vector<Timing> read_timings(const JsonView& record);

}  // namespace cufault
