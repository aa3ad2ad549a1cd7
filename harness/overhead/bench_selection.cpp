#include <algorithm>
#include <set>

#include <cufault/base/flag_values.hpp>
#include <cufault/base/selection.hpp>
#include <cufault/machine/survey.hpp>
#include <cufault/overhead/bench.hpp>

namespace cufault {
namespace {

void require_variant(std::string_view flag, const std::string& variant,
                     const std::vector<ListedBenchmark>& benchmarks) {
  std::set<std::string> known;
  for (const auto& [suite, info] : benchmarks) {
    known.insert(info.variants.begin() + 1, info.variants.end());
  }
  if (!known.contains(variant)) {
    refuse_value(
        flag,
        concat("a variant of the selected benchmarks other than their baseline (",
               known.empty() ? "they have none" : one_of({known.begin(), known.end()}), ")"),
        variant);
  }
}

/// Keeps each baseline and the variants that are wanted, and drops a benchmark that has none.
void narrow_to(const std::vector<std::string>& wanted, std::vector<ListedBenchmark>& benchmarks) {
  for (auto& [suite, info] : benchmarks) {
    std::erase_if(info.variants, [&, baseline = info.variants.front()](const std::string& variant) {
      return variant != baseline && std::ranges::count(wanted, variant) == 0;
    });
  }
  std::erase_if(benchmarks,
                [](const ListedBenchmark& each) { return each.info.variants.size() == 1; });
}

}  // namespace

std::vector<ListedBenchmark> find_benchmarks(const BenchOptions& options, const StopFlag& stop) {
  const BenchSettings& settings = options.settings;
  std::vector<ListedBenchmark> selected;
  std::vector<std::string> names;
  for (const auto& [program, client] : open_suites(
           options.suites, {.driver_dir = options.target.driver_dir}, default_timeout, stop)) {
    const std::vector<BenchmarkInfo> infos = client.list_benchmarks();
    if (infos.empty()) {
      throw CommandError(exit_code::usage, concat(program.string(), " has no benchmarks"));
    }
    for (const BenchmarkInfo& info : infos) {
      names.push_back(info.name);
      if (is_selected(settings.globs, info.name)) {
        selected.push_back({client.name(), info});
      }
    }
  }
  require_matches(settings.globs, names, "benchmark");

  std::vector<std::string> wanted = settings.variants;
  for (const std::string& variant : wanted) {
    require_variant("--variant", variant, selected);
  }
  if (settings.budget) {
    require_variant("--gate", settings.budget->variant, selected);
    wanted.push_back(settings.budget->variant);
  }
  if (!settings.variants.empty()) {
    narrow_to(wanted, selected);
  }
  return selected;
}

}  // namespace cufault
