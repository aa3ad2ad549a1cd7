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

    /// `streams` says where the output goes, and has the rest filled in here.
    [[nodiscard]] ProgramRun run(ProcessSpec streams) const;

    [[nodiscard]] const ShimFolder& stand_in() const { return stand_in_; }

   private:
    const Program* program_;
    std::optional<Seconds> timeout_;
    ShimFolder stand_in_;
  };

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
