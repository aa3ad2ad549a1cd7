#pragma once

#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

#include <cufault/machine/target.hpp>
#include <cufault/overhead/bench_record.hpp>
#include <cufault/system/stop_flag.hpp>

namespace cufault {

struct BenchOptions {
  std::vector<std::filesystem::path> suites{};
  Target target{};
  BenchSettings settings{};
};

struct ListedBenchmark {
  std::string suite;
  BenchmarkInfo info;
};

/// The selected benchmarks, each with only its selected variants. Throws a CommandError if a
/// program is not a suite of benchmarks, or if a glob or a variant matches nothing.
std::vector<ListedBenchmark> find_benchmarks(const BenchOptions& options, const StopFlag& stop);

/// Times the selected benchmarks, one process at a time, with a line to `progress` for each. A halt
/// or an interrupt still gives a record, marked as incomplete; bad input throws a CommandError
/// before anything is timed.
BenchRecord bench(const BenchOptions& options, StopFlag& stop, std::ostream& progress);

/// The verdict on the budget, and then a table for each benchmark.
std::string bench_text(const BenchRecord& record);

/// A "cufault-bench" document.
std::string bench_json(const BenchRecord& record);

enum class GoogleRows {
  repetitions,  ///< And their aggregates, for compare.py.
  medians,      ///< One row for each time, for a dashboard that plots every row.
};

/// What such a file calls itself in its context, so that a later run may replace it.
constexpr const char* google_format(GoogleRows rows) {
  return rows == GoogleRows::medians ? "cufault-google-medians" : "cufault-google-benchmark";
}

/// The times in Google Benchmark's JSON.
std::string google_json(const BenchRecord& record, GoogleRows rows);

}  // namespace cufault
