#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include <cufault/launcher/program_record.hpp>
#include <cufault/sweep/site_result.hpp>

namespace cufault {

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
