#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <cufault/intercept/shim_plan.hpp>
#include <cufault/launcher/program_run.hpp>
#include <cufault/record/machine.hpp>

// All that is known of an `inject`, a `fence` or a `sweep`.

namespace cufault {

struct ProgramRecord {
  std::vector<std::string> command{};
  Machine machine{};
  GpuStatus gpu{};
  std::chrono::system_clock::time_point started{};
  double seconds = 0;
  bool complete = true;
  std::vector<std::string> notes{};  ///< For a person; they change no outcome.
  Conclusion conclusion{};
};

struct InjectRecord : ProgramRecord {
  std::vector<Rule> rules{};
  ProgramRun run{};
};

struct FenceRecord : ProgramRecord {
  FenceSettings settings{};
  bool fails_on_leaks = false;
  ProgramRun run{};
};

}  // namespace cufault
