#include <algorithm>
#include <map>

#include <cufault/overhead/schedule.hpp>
#include <cufault/overhead/statistics.hpp>

namespace cufault {

int default_processes(const BenchmarkInfo& info) {
  // Launch overhead is the noisiest time and the cheapest to measure. With 12 processes, the
  // interval ignores one outlier on each side.
  constexpr int pipeline_processes = 12;
  if (std::ranges::count(info.modes, Mode::pipeline) > 0) {
    return pipeline_processes;
  }
  const bool involves_host = std::ranges::count(info.modes, Mode::host) > 0 ||
                             std::ranges::count(info.variants, blocking_variant) > 0;
  return involves_host ? min_processes_for_interval : 1;
}

int samples_per_process(int samples, int processes) {
  return std::max(min_samples, (samples + processes - 1) / processes);
}

std::vector<std::size_t> interleave(const std::vector<int>& processes) {
  std::multimap<double, std::size_t> by_position;
  for (std::size_t benchmark = 0; benchmark < processes.size(); ++benchmark) {
    for (int process = 0; process < processes[benchmark]; ++process) {
      by_position.emplace(static_cast<double>(process) / processes[benchmark], benchmark);
    }
  }
  std::vector<std::size_t> order(by_position.size());
  std::ranges::transform(by_position, order.begin(), [](const auto& each) { return each.second; });
  return order;
}

}  // namespace cufault
