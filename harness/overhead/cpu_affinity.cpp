#include <algorithm>
#include <cctype>
#include <fstream>

#include <cufault/overhead/cpu_affinity.hpp>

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

ScopedCpuAffinity::ScopedCpuAffinity(std::string pci, const std::filesystem::path& devices) {
  std::ranges::transform(pci, pci.begin(), [](unsigned char digit) { return std::tolower(digit); });
  cpu_set_t local = read_cpu_list(devices / pci / "local_cpulist");
  sched_getaffinity(0, sizeof allowed_, &allowed_);
  CPU_AND(&local, &local, &allowed_);
  sched_setaffinity(0, sizeof local, &local);  // Linux rejects an empty set, and changes nothing.
}

ScopedCpuAffinity::~ScopedCpuAffinity() { sched_setaffinity(0, sizeof allowed_, &allowed_); }

}  // namespace cufault
