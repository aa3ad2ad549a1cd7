#pragma once

#include <filesystem>
#include <functional>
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

/// Called before each of a run's processes. Steps count from 1.
using BenchProgress =
    std::function<void(std::size_t step, std::size_t steps, const BenchmarkInfo&)>;

/// Times the selected benchmarks, one process at a time. A halt or an interrupt still gives a
/// record, marked as incomplete; bad input throws a CommandError before anything is timed.
BenchRecord bench(const BenchOptions& options, StopFlag& stop, const BenchProgress& progress);

}  // namespace cufault
