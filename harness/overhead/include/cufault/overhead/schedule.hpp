#pragma once

#include <sched.h>

#include <filesystem>
#include <string>
#include <vector>

#include <cufault/model/benchmark.hpp>

// When and where a run's processes run. A time that involves the host differs from one
// process to the next by more than it varies within one, and a busy host slows whole seconds.

namespace cufault {

/// How many fresh processes a benchmark needs for an interval that covers that noise.
int default_processes(const BenchmarkInfo& info);

/// One process's share of `samples`, rounded up, and no fewer than a suite accepts.
int samples_per_process(int samples, int processes);

/// The order of a run's processes, as indices into `processes`, which has each benchmark's count.
/// Every benchmark first runs once, in order. Its other processes are spread evenly over the run.
std::vector<std::size_t> interleave(const std::vector<int>& processes);

/// While this object lives, this thread and the processes that it starts run on the CPUs of a GPU's
/// NUMA node. Launches and copies are slower from another socket, so the scheduler's choice would
/// show in the times. It changes nothing if Linux does not list those CPUs, or allows us none of
/// them.
class ScopedCpuAffinity {
 public:
  /// `pci` is the GPU's address, as "0000:3B:00.0".
  explicit ScopedCpuAffinity(std::string pci,
                             const std::filesystem::path& devices = "/sys/bus/pci/devices");
  ~ScopedCpuAffinity();
  ScopedCpuAffinity(const ScopedCpuAffinity&) = delete;
  ScopedCpuAffinity(ScopedCpuAffinity&&) = delete;
  ScopedCpuAffinity& operator=(const ScopedCpuAffinity&) = delete;
  ScopedCpuAffinity& operator=(ScopedCpuAffinity&&) = delete;

 private:
  cpu_set_t allowed_{};
};

}  // namespace cufault
