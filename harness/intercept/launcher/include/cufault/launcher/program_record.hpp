#pragma once

#include <chrono>
#include <string>
#include <vector>

#include <cufault/launcher/program_run.hpp>
#include <cufault/record/machine.hpp>

namespace cufault {

/// What every record of a user's program has, whether it ran once or many times.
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

}  // namespace cufault
