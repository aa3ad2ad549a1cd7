#pragma once

#include <filesystem>

#include <cufault/intercept/shim_log.hpp>
#include <cufault/intercept/shim_plan.hpp>
#include <cufault/model/case_info.hpp>
#include <cufault/system/scratch_folder.hpp>

namespace cufault {

/// The file that a program would load as libcuda.so.1. Throws a CommandError if there is none.
std::filesystem::path find_real_driver();

/// The folder that puts the shim in the driver's place for one run, and takes its log.
class ShimFolder {
 public:
  ShimFolder(const ShimPlan& plan, const std::filesystem::path& real_driver);

  /// What to change in that environment.
  [[nodiscard]] Variables variables(Variables inherited) const;

  /// Its frames have no names yet: see name_frames().
  [[nodiscard]] ShimLog log() const;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }

  /// For the program's own files: its CUFAULT_RUN_DIR.
  [[nodiscard]] std::filesystem::path run_folder() const { return folder() / "run"; }

 private:
  Variables environment_;
  std::filesystem::path real_driver_;
  ScratchFolder folder_;
};

}  // namespace cufault
