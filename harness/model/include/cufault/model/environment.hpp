#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cufault/model/case_info.hpp>

namespace cufault {

/// How to start a child, given the environment that it inherits.
struct Command {
  std::vector<std::string> arguments{};
  std::vector<std::string> unset{};
  Variables set{};
  std::string directory{};  ///< Empty for the current directory.
};

/// The command as a shell line, with a variable in place of each secret in its arguments.
std::string describe(const Command& command);

Variables environment_of(const Command& command, Variables inherited);

/// "first:second", without an empty entry, which in a path would stand for the current folder.
std::string colon_list(const std::string& first, const std::string& second);

/// The inherited CUDA_* variables, by what the harness does with them. Secrets are redacted.
struct CudaSettings {
  Variables kept{};
  Variables neutralised{};  ///< Hidden from children, because they would change verdicts.
};

CudaSettings classify_cuda_settings(const Variables& inherited);

/// A case's process makes the mistake, or is the control that leaves it out.
enum class Role { fault, control };

/// The variables that the harness, the detector and the case give a case's process.
Variables variables_for(const CaseInfo& info, Role role, Detector detector);

/// The value of CUDA_VISIBLE_DEVICES that shows only `device`: a UUID, or an index among the
/// devices that are visible now. Nothing if CUDA_VISIBLE_DEVICES is set and does not list it.
std::optional<std::string> visible_device(const std::string& device, const Variables& inherited);

/// Whether CUFAULT_ALLOW_NO_GPU=1 is set.
bool allows_no_gpu(const Variables& inherited);

}  // namespace cufault
