#pragma once

#include <string>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/compare/fleet.hpp>

// The stages of judge_fleet(). Each adds its problems to the fleet's nodes and GPUs.

namespace cufault {

template <class Visit>
void for_each_gpu(Fleet& fleet, Visit visit) {
  for (auto& [name, node] : fleet.nodes) {
    for (auto& [uuid, gpu] : node.gpus) {
      visit(gpu);
    }
  }
}

/// The GPU's record of that format, if it has a complete one.
inline const StoredRecord* complete_record(const FleetGpu& gpu, Format format) {
  const auto found = gpu.records.find(format);
  return found != gpu.records.end() && found->second.complete ? &found->second : nullptr;
}

inline Problem missing_record(Format format) {
  return {ProblemKind::missing_record, concat("it has no ", name_of(format), " record")};
}

/// Files each record under its node and GPU. `listed` says how nodes' names are spelt.
Fleet take_roster(FleetRecords records, const NodeList& listed);

/// Finds the nodes and GPUs that the list has and the fleet lacks.
void call_roll(Fleet& fleet, const NodeList& listed);

/// Groups the GPUs by behaviour, and finds those that are odd or slow among their model.
void compare_with_peers(Fleet& fleet, double tolerance_percent);

/// Compares each GPU with itself in `past`. If `nodes` is given, only those must still be there.
void compare_with_past(Fleet& fleet, const Fleet& past, const std::optional<NodeList>& nodes,
                       Leeway& leeway);

/// Looks at each record by itself: its failures, its driver and its age.
void check_records(Fleet& fleet, FleetRules& rules);

}  // namespace cufault
