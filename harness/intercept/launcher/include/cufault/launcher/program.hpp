#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <cufault/launcher/program_record.hpp>
#include <cufault/launcher/shim_folder.hpp>
#include <cufault/system/process.hpp>

namespace cufault {

/// A user's command, ready to run under the shim any number of times, from any thread.
class Program {
 public:
  /// Throws a CommandError if there is no such program, or no driver.
  Program(std::vector<std::string> command, const StopFlag& stop);

  /// One run, whose folder lasts as long as this does.
  class Launch {
   public:
    Launch(const Program& program, ShimPlan plan, std::optional<Seconds> timeout);

    /// `spec` says where the output goes and in which directory the program runs, and may add to
    /// the environment. Its arguments and its timeout are filled in here.
    [[nodiscard]] ProgramRun run(ProcessSpec spec) const;

    [[nodiscard]] const ShimFolder& shim_folder() const { return shim_folder_; }

   private:
    const Program* program_;
    std::optional<Seconds> timeout_;
    ShimFolder shim_folder_;
  };

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

  /// Fills in what is known before the first run.
  void begin(ProgramRecord& record) const;

 private:
  std::vector<std::string> command_;
  std::filesystem::path file_;
  std::filesystem::path driver_;
  const StopFlag* stop_;
};

/// Adds the GPU that a run used.
void note_gpu(ProgramRecord& record, const ShimLog& log);

}  // namespace cufault
