#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cufault/model/environment.hpp>

namespace cufault {

struct SuiteRecord {
  std::string name;
  std::string path;
  int runtime_version = 0;
  std::string compiler{};
  std::string build{};
};

/// Where a record was made, apart from what CUDA says of the GPU.
struct Machine {
  std::string host{};
  std::optional<std::string> driver{};  ///< The installed one, as NVML gives it.
  std::optional<std::string> kernel_module{};
  std::optional<bool> open_kernel_module{};
  std::optional<std::string> driver_dir{};  ///< Where a candidate user-mode driver was taken from.
  std::optional<std::string> device{};      ///< As --device gave it.
  std::optional<std::size_t> devices{};     ///< How many --device all found.
  std::optional<bool> mig{};
  std::optional<bool> ecc{};
  std::optional<std::string> sanitizer{};  ///< compute-sanitizer's version, if the run looked.
  CudaSettings cuda_settings{};
  std::vector<SuiteRecord> suites{};
};

}  // namespace cufault
