#include "fence_detector.hpp"

#include <cufault/model/program_run.hpp>
#include <cufault/system/host.hpp>

#include "stand_in.hpp"

namespace cufault {
namespace {

struct Look {
  SuiteClient::Sighting sighting;
  bool is_conclusive;
};

std::optional<Report> report_of(const ShimLog& log, const CaseInfo& info) {
  if (!log.slack_writes.empty()) {
    return Report{Finding::slack_written, describe(log.slack_writes.front())};
  }
  // A case that ends at a failed step need not have freed everything.
  if (info.sanitizer.tool == Tool::leakcheck && !log.leaks.empty()) {
    return Report{Finding::leak, "Leaked " + describe(log.leaks.front())};
  }
  return std::nullopt;
}

Look look(FenceSide side, const std::filesystem::path& real_driver, const SuiteClient& suite,
          CaseInfo info, Role role) {
  const StandIn stand_in({.fence = FenceSettings{.side = side}}, real_driver);
  info.environment["LD_PRELOAD"] = stand_in.variables(own_environment())["LD_PRELOAD"];
  SuiteClient::Sighting sighting = suite.observe(info, role, Detector::fence);
  const ShimLog log = stand_in.log();

  Observation& seen = sighting.observation;
  // The folder will be gone, and this command does the same.
  seen.command.set.erase("LD_PRELOAD");
  seen.command.arguments.insert(seen.command.arguments.begin(), {own_program(), "fence", "--side",
                                                                 std::string(name_of(side)), "--"});
  seen.report = report_of(log, info);
  for (const Unfenced reason : {Unfenced::unsupported, Unfenced::mps, Unfenced::no_room}) {
    if (seen.ending == Ending::finished && log.counters.unfenced_for(reason) > 0) {
      seen.ending = Ending::skipped;
      seen.detail = describe(reason);
    }
  }
  const bool is_conclusive = seen.ending != Ending::finished || seen.report ||
                             !log.faults.empty() || log.counters.fenced == 0;
  return {std::move(sighting), is_conclusive};
}

}  // namespace

Observer fence_observer(const std::filesystem::path& real_driver) {
  return [real_driver](const SuiteClient& suite, const CaseInfo& info, Role role, Detector) {
    Look first = look(FenceSide::end, real_driver, suite, info, role);
    if (first.is_conclusive) {
      return std::move(first.sighting);
    }
    Look second = look(FenceSide::start, real_driver, suite, info, role);
    const bool fails_only_there = failed_step(first.sighting.observation) == nullptr &&
                                  failed_step(second.sighting.observation) != nullptr;
    return std::move((second.is_conclusive || fails_only_there ? second : first).sighting);
  };
}

}  // namespace cufault
