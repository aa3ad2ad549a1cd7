#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/audit_code.hpp>

// NVIDIA's rules for which image a driver loads.

namespace cufault::audit {

struct Platform {
  int capability = 0;           ///< As 90 for 9.0.
  std::string gpu_name{};       ///< Set for a local GPU.
  std::optional<int> driver{};  ///< The newest CUDA that the driver supports, if known.
  bool jit_disabled = false;
  bool jit_forced = false;
  std::vector<std::string> warnings{};
};

/// The capability for "sm_89", "89", "8.9" or a product's name. Nothing for several GPUs.
std::optional<int> parse_gpu(std::string_view text);

struct DriverVersion {
  int cuda = 0;
  bool is_lower_bound = false;  ///< The branch is newer than any that cufault knows.

  bool operator==(const DriverVersion&) const = default;
};

/// For "535", "R535", "535.104.05", "12.2" or "12020".
std::optional<DriverVersion> parse_driver(std::string_view text);

/// The first CUDA that knows a GPU. Nothing for a capability that cufault does not know.
std::optional<int> first_cuda_for(int capability);

/// The CUDA of the last driver that runs a GPU. Nothing if the latest still does.
std::optional<int> last_driver_for(int capability);

/// The last major version of nvcc that builds for a GPU. Nothing if the latest still does.
std::optional<int> last_toolkit_major_for(int capability);

/// From best to worst.
enum class Runs { native, jit, no };

constexpr auto names_of(Runs /*tag*/) {
  return std::to_array<std::string_view>({"native", "jit", "no"});
}

/// Why code does not run, in the order in which a program would meet them.
enum class LoadError {
  runtime_too_new,
  cubin_too_new,
  unknown_compression,
  no_image,
  wrong_ptx_target,
  ptx_too_new,
  jit_off,
};

/// The cudaError_t that the program gets.
constexpr int error_code_of(LoadError error) {
  return std::array{35, 200, 200, 209, 218, 222, 223}.at(static_cast<std::size_t>(error));
}

/// The first CUDA whose driver unpacks an image that is compressed with zstd.
inline constexpr int first_cuda_with_zstd = 12040;

/// Whether code for `target` can run on the GPU, given a driver that reads it.
bool fits(const Architecture& target, int capability);

struct LoadResult {
  Runs runs = Runs::no;
  std::optional<LoadError> load_error{};
  std::optional<Image> image{};  ///< The image that runs, or that fails to load.
};

/// What the driver does with one of the fatbins of `code`.
LoadResult judge_fatbin(const Fatbin& fatbin, const DeviceCode& code, const Platform& platform);

struct Rebuild {
  std::string cmake_architectures{};
  /// The oldest CUDA of the major version to use, unless the file's own and any later one will do.
  std::optional<int> toolkit{};
  std::set<Architecture> dropped{};  ///< What that toolkit cannot build.
};

/// Adds a cubin and PTX for the GPU to `targets`, which CUDA `cuda_major` built; 0 if unknown.
Rebuild plan_rebuild(const std::set<Architecture>& targets, int cuda_major,
                     const Platform& platform);

}  // namespace cufault::audit
