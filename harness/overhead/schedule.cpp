#include <algorithm>
#include <cctype>
#include <fstream>
#include <map>

#include <cufault/overhead/schedule.hpp>
#include <cufault/overhead/statistics.hpp>

namespace cufault {
namespace {

/// Reads a list such as "0-15,32-47".
cpu_set_t read_cpu_list(const std::filesystem::path& path) {
  cpu_set_t cpus{};
  std::ifstream list(path);
  for (std::size_t first = 0; list >> first; list.ignore()) {
    std::size_t last = first;
    if (list.peek() == '-') {
      list.ignore() >> last;
    }
    for (std::size_t cpu = first; cpu <= last; ++cpu) {
      CPU_SET(cpu, &cpus);
    }
  }
  return cpus;
}

}  // namespace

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

ScopedCpuAffinity::ScopedCpuAffinity(std::string pci, const std::filesystem::path& devices) {
  std::ranges::transform(pci, pci.begin(), [](unsigned char digit) { return std::tolower(digit); });
  cpu_set_t local = read_cpu_list(devices / pci / "local_cpulist");
  sched_getaffinity(0, sizeof allowed_, &allowed_);
  CPU_AND(&local, &local, &allowed_);
  sched_setaffinity(0, sizeof local, &local);  // Linux rejects an empty set, and changes nothing.
}

ScopedCpuAffinity::~ScopedCpuAffinity() { sched_setaffinity(0, sizeof allowed_, &allowed_); }

}  // namespace cufault
