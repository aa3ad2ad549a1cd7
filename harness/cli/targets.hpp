#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <cufault/machine/target.hpp>

#include "outputs.hpp"

// --device and --driver-dir, which `run` and `bench` share.

namespace cufault::cli {

struct TargetFlags {
  std::optional<std::string> device;
  std::optional<std::string> driver_dir;

  [[nodiscard]] bool every_gpu() const { return device == "all"; }
};

/// One target, or under `--device all` one for each GPU that `suite` sees. Throws a CommandError.
std::vector<Target> find_targets(const TargetFlags& flags, const std::filesystem::path& suite,
                                 const StopFlag& stop);

/// An output for each target. Under `--device all`, "out/a.json" becomes "out/a-NODE-gpu0.json",
/// and the folder "out" means "out/" + `default_name`. Throws a CommandError.
std::vector<Output> open_outputs(const OutputOption& option, const char* default_name,
                                 const std::vector<Target>& targets);

/// Calls `test` with each index below `count`, and returns the worst exit code. A GPU that is
/// unhealthy does not keep the others from being tested, but an interrupt does.
int test_each_target(std::size_t count, StopFlag& stop,
                     const std::function<int(std::size_t)>& test);

}  // namespace cufault::cli
