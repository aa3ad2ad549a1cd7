#pragma once

#include <string>
#include <vector>

#include <cufault/record/bench_record.hpp>
#include <cufault/record/program_record.hpp>
#include <cufault/record/run_record.hpp>

// The JSON documents that cufault writes. Their schemas are in docs/schemas/.

namespace cufault {

/// A "cufault-run" document.
std::string run_json(const RunRecord& record);

/// A "cufault-bench" document.
std::string bench_json(const BenchRecord& record);

/// A "cufault-inject", a "cufault-fence" and a "cufault-sweep" document.
std::string inject_json(const InjectRecord& record);
std::string fence_json(const FenceRecord& record);
std::string sweep_json(const SweepRecord& record);

/// A "cufault-list" document.
std::string list_json(const std::vector<ListedCase>& cases);

}  // namespace cufault
