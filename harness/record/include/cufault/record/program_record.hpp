#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <cufault/model/shim_plan.hpp>
#include <cufault/model/sweep.hpp>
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

struct SweepRecord : ProgramRecord {
  SweepPolicy policy{};
  int jobs = 1;
  double timeout = 0;
  std::optional<ProgramEnd> clean{};
  std::size_t planned = 0;
  std::vector<SiteResult> results{};
};

struct SitesChosen {
  const SweepRecord* record;
};

struct SiteFinished {
  const SweepRecord* record;
  const SiteResult* result;
};

using SweepEvent = std::variant<SitesChosen, SiteFinished>;

/// It is given one event at a time, which is good only during the call.
using SweepSink = std::function<void(const SweepEvent&)>;

}  // namespace cufault
