#pragma once

#include <array>
#include <string>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/compare/fleet.hpp>

// The stages of judge_fleet(). Each adds its problems to the fleet's nodes and GPUs.

namespace cufault {

/// The facts that say how a GPU and its driver are configured.
inline constexpr std::array gpu_mode_names{"mig", "ecc", "mps", "exclusive_process",
                                           "open_kernel_module"};

template <class Visit>
void for_each_gpu(Fleet& fleet, Visit visit) {
  for (auto& [name, node] : fleet.nodes) {
    for (auto& [uuid, gpu] : node.gpus) {
      visit(gpu);
    }
  }
}

template <class Visit>
void for_each_record(Fleet& fleet, Visit visit) {
  for_each_gpu(fleet, [&](FleetGpu& gpu) {
    for (const auto& [format, record] : gpu.records) {
      visit(gpu, record);
    }
  });
}

/// Adds a problem that names the first few of `cases`, unless there are none.
inline void add_problem(FleetGpu& gpu, ProblemKind kind, std::string_view lead,
                        const std::vector<std::string>& cases) {
  if (!cases.empty()) {
    gpu.problems.push_back({kind, concat(lead, first_few(cases)), cases});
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

/// Finds each UUID that several nodes report: a record was copied, or is left from before a move.
void find_shared_uuids(Fleet& fleet);

/// Finds the nodes and GPUs that the list has and the fleet lacks.
void check_node_list(Fleet& fleet, const NodeList& listed);

/// Groups the GPUs by behaviour, and finds those that differ from the others of their model.
void compare_with_peers(Fleet& fleet, double tolerance_percent);

/// Compares each GPU with itself in `baseline`. If `nodes` is given, only its nodes must be
/// present.
void compare_with_baseline(Fleet& fleet, const Fleet& baseline,
                           const std::optional<NodeList>& nodes, DiffOptions& options);

/// Checks each record by itself: its failures, its driver and its age.
void check_records(Fleet& fleet, FleetRules& rules);

}  // namespace cufault
