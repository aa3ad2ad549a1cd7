#pragma once

#include <sched.h>

#include <filesystem>
#include <string>

namespace cufault {

/// While it lives, this thread and the processes that it starts run on the CPUs of a GPU's NUMA
/// node. Launches and copies are slower from another socket, so the scheduler's choice would show
/// in the times. It changes nothing if Linux does not list those CPUs, or allows us none of them.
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
