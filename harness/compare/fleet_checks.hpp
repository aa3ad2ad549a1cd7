#pragma once

#include <cufault/base/text.hpp>
#include <cufault/compare/fleet.hpp>

// The stages of judge_fleet(). Each adds its problems to the fleet's nodes and GPUs.

namespace cufault {

/// The facts that say how a GPU and its driver are configured.
inline constexpr std::array gpu_mode_names{"mig", "ecc", "mps", "exclusive_process",
                                           "open_kernel_module"};

using Gpus = std::vector<FleetGpu*>;

/// A UUID has several GPUs if a record was copied, or is left from before the GPU was moved.
std::map<std::string, Gpus> gpus_by_uuid(Fleet& fleet);

/// Adds a problem that names the first few of `cases`, unless there are none.
inline void add_problem(FleetGpu& gpu, ProblemKind kind, std::string_view lead,
                        const std::vector<std::string>& cases) {
  if (!cases.empty()) {
    gpu.problems.push_back({kind, concat(lead, first_few(cases)), cases});
  }
}

/// Adds the change's case, unless another of its changes already has.
inline void add_title(std::vector<std::string>& titles, const Change& change) {
  if (std::string title = title_of(change); std::ranges::find(titles, title) == titles.end()) {
    titles.push_back(std::move(title));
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

/// Sorts the records by node and GPU. `listed` says how nodes' names are spelt.
Fleet take_inventory(FleetRecords records, const NodeList& listed);

/// Finds the nodes and GPUs that the list has and the fleet lacks.
void check_node_list(Fleet& fleet, const NodeList& listed);

/// Groups the GPUs by the results of their cases, and finds the groups that are odd.
void group_by_behaviour(Fleet& fleet);

/// Finds the GPUs that differ from the others of their model, in behaviour, speed or settings.
void compare_with_peers(Fleet& fleet, double tolerance_percent);

/// Finds the GPUs whose trace differs from those of most others of their model.
void compare_traces_of_peers(Fleet& fleet, std::vector<Acceptance>& acceptances);

/// Compares each GPU with itself in `baseline`. If there is a node list, only the listed nodes
/// must be present.
void compare_with_baseline(Fleet& fleet, Fleet baseline, FleetRules& rules);

}  // namespace cufault
