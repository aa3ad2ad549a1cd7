// Finds the GPUs on which a traced program computed something else than on most of their model.

#include <cufault/trace/difference.hpp>

#include "fleet_checks.hpp"
#include "stored_trace.hpp"

namespace cufault {
namespace {

const StoredRecord& trace_record_of(const Gpus& alike) {
  return alike.front()->records.at(Format::trace);
}

/// `groups` have one fingerprint each, and the largest comes first.
void compare_groups(const std::vector<Gpus>& groups, std::vector<Acceptance>& acceptances) {
  StoredRecord usual = trace_record_of(groups.front());
  usual.trace = trace_of(usual);
  Gpus agreeing = groups.front();
  std::vector<std::pair<const Gpus*, TraceDifference>> odd;
  for (const Gpus& alike : std::span(groups).subspan(1)) {
    ResultChanges found = compare_trace_records(usual, trace_record_of(alike));
    accept(found.changes, acceptances);
    if (found.trace && found.trace->difference && !found.changes.front().accepted) {
      odd.emplace_back(&alike, *found.trace->difference);
    } else if (found.trace && !found.trace->inconclusive.empty()) {
      for (FleetGpu* const gpu : alike) {
        gpu->problems.push_back({ProblemKind::inconclusive,
                                 "its trace cannot be judged: " + found.trace->inconclusive});
      }
    } else {
      agreeing.insert(agreeing.end(), alike.begin(), alike.end());
    }
  }
  for (const auto& [alike, difference] : odd) {
    const auto add_to = [&difference = difference](const Gpus& gpus, std::size_t others) {
      for (FleetGpu* const gpu : gpus) {
        gpu->problems.push_back(
            {ProblemKind::odd,
             concat("its results part from those of ", count_of(others, "other GPU"), " at ",
                    difference.place, difference.is_other_kernel ? ", which is another kernel" : "",
                    difference.were_inputs_equal ? ", with equal inputs" : ", with other inputs"),
             {difference.name}});
      }
    };
    add_to(*alike, agreeing.size());
    if (alike->size() >= agreeing.size()) {  // With no majority, either may be wrong.
      add_to(agreeing, alike->size());
    }
  }
}

}  // namespace

void compare_traces_of_peers(Fleet& fleet, std::vector<Acceptance>& acceptances) {
  std::map<std::string, std::map<std::uint64_t, Gpus>> by_model;
  for (FleetGpu& gpu : gpus_of(fleet)) {
    if (const StoredRecord* const record = complete_record(gpu, Format::trace)) {
      by_model[gpu.model][record->trace_fingerprint].push_back(&gpu);
    }
  }
  for (const auto& [model, by_fingerprint] : by_model) {
    const auto alike = std::views::values(by_fingerprint);
    std::vector<Gpus> groups(alike.begin(), alike.end());
    std::ranges::sort(groups, std::greater(), [](const Gpus& each) {
      return std::pair(each.size(), trace_record_of(each).trace_fingerprint);
    });
    if (groups.size() > 1) {
      compare_groups(groups, acceptances);
    } else if (groups.front().size() == 1) {
      groups.front().front()->warnings.emplace_back("no other GPU of its model has a trace");
    }
  }
}

}  // namespace cufault
