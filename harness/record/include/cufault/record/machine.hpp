#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cufault/model/environment.hpp>
#include <cufault/model/gpu.hpp>

namespace cufault {

struct SuiteRecord {
  std::string name;
  std::string path;
  int runtime_version = 0;
  std::string compiler{};
  std::string build{};
};

/// Where a record was made, apart from what CUDA reports about the GPU.
struct Machine {
  std::string host{};
  std::optional<std::string> driver{};  ///< The installed driver, according to NVML.
  std::optional<std::string> kernel_module{};
  std::optional<bool> open_kernel_module{};
  std::optional<std::string> driver_dir{};  ///< Where a candidate user-mode driver was taken from.
  std::optional<std::string> ptxas{};       ///< As --ptxas gave it.
  std::string library_dirs{};               ///< Those of --library-dir, with colons between them.
  std::optional<std::string> device{};      ///< As --device gave it.
  std::optional<std::size_t> devices{};     ///< How many --device all found.
  std::optional<bool> mig{};
  std::optional<bool> ecc{};
  std::optional<std::string> sanitizer{};  ///< compute-sanitizer's version, if the run looked.
  CudaSettings cuda_settings{};
  std::vector<SuiteRecord> suites{};
};

/// "cufault 0.2.0: NVIDIA H200 (9.0), driver 580.178.04 (CUDA 13.0), runtime 13.0", and
/// under --driver-dir a second line that says what is and is not under test.
std::string machine_lines(const Machine& machine, const GpuStatus& gpu);

}  // namespace cufault
