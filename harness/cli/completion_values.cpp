#include "completion_values.hpp"

#include <set>

#include <cufault/machine/suites.hpp>
#include <cufault/overhead/bench.hpp>

namespace cufault::cli {
namespace {

std::vector<ListedBenchmark> builtin_benchmarks() {
  return find_benchmarks({.suites = locate_suites({}, "benchmarks")}, stop_on_interrupt());
}

}  // namespace

Completions complete_words(const std::vector<std::string>& words) {
  Completions completions;
  for (const std::string& word : words) {
    completions.push_back({word});
  }
  return completions;
}

Completions complete_cases() {
  Completions completions;
  for (const ListedCase& each : find_cases(locate_suites({}), {}, stop_on_interrupt())) {
    completions.push_back({each.info.name, each.info.mistake});
  }
  return completions;
}

Completions complete_benchmarks() {
  Completions completions;
  for (const ListedBenchmark& each : builtin_benchmarks()) {
    completions.push_back({each.info.name});
  }
  return completions;
}

Completions complete_variants() {
  std::set<std::string> names;
  for (const ListedBenchmark& each : builtin_benchmarks()) {
    names.insert(each.info.variants.begin(), each.info.variants.end());
  }
  return complete_words({names.begin(), names.end()});
}

}  // namespace cufault::cli
