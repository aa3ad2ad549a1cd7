#include <algorithm>
#include <set>
#include <tuple>

#include <cufault/base/text.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

/// Finds a GPU of the past on its own node, or else wherever it was before it was moved.
class PastGpus {
 public:
  explicit PastGpus(const Fleet& past) {
    for (const auto& [name, node] : past.nodes) {
      for (const auto& [uuid, gpu] : node.gpus) {
        nodes_by_uuid_[uuid][name] = &gpu;
      }
    }
  }

  [[nodiscard]] const FleetGpu* find(const std::string& node, const std::string& uuid) const {
    const auto nodes = nodes_by_uuid_.find(uuid);
    if (nodes == nodes_by_uuid_.end()) {
      return nullptr;
    }
    const auto own = nodes->second.find(node);
    if (own != nodes->second.end()) {
      return own->second;
    }
    return nodes->second.size() == 1 ? nodes->second.begin()->second : nullptr;
  }

 private:
  std::map<std::string, std::map<std::string, const FleetGpu*>> nodes_by_uuid_;
};

/// Whether an upgrade of the driver leaves that fact as it was.
bool should_hold(const FactChange& fact) {
  constexpr auto steady = std::to_array<std::string_view>(
      {"mig", "ecc", "mps", "exclusive_process", "open_kernel_module", "runtime"});
  return !fact.before.empty() && !fact.after.empty() && std::ranges::count(steady, fact.name) > 0;
}

/// Compares GPUs with their earlier selves, and gathers the changes that they share.
class History {
 public:
  explicit History(Leeway& leeway) : leeway_(&leeway) {}

  void compare(const std::string& node, FleetGpu& gpu, const FleetGpu& earlier) {
    for (const Format format : all_values<Format>()) {
      const StoredRecord* const before = complete_record(earlier, format);
      const StoredRecord* const after = complete_record(gpu, format);
      if (before != nullptr && after != nullptr) {
        compare(node, gpu, *before, *after);
      } else if (after != nullptr) {
        gpu.problems.push_back(
            {ProblemKind::no_baseline,
             concat("the baseline has no complete ", name_of(format), " record of it")});
      } else if (earlier.records.contains(format) && !gpu.records.contains(format)) {
        gpu.problems.push_back(missing_record(format));
      }
    }
  }

  std::vector<SharedChange> finish() && {
    std::vector<SharedChange> changes;
    changes.reserve(shared_.size());
    for (auto& [key, shared] : shared_) {
      changes.push_back(std::move(shared));
    }
    return changes;
  }

 private:
  void compare(const std::string& node, FleetGpu& gpu, const StoredRecord& before,
               const StoredRecord& after) {
    if (before.started && after.started && *after.started <= *before.started) {
      gpu.problems.push_back({ProblemKind::stale, concat("its ", name_of(after.format),
                                                         " record is no newer than its baseline")});
    }
    ResultChanges found = compare_results(before, after, leeway_->tolerance_percent);
    accept(found.changes, leeway_->acceptances);
    std::vector<std::string> titles;
    for (const Change& change : found.changes) {
      share(node, change, after.format);
      if (!change.accepted && change.kind != ChangeKind::faster) {
        titles.push_back(title_of(change));
      }
    }
    if (!titles.empty()) {
      gpu.problems.push_back(
          {ProblemKind::changed, "it differs from its baseline in " + first_few(titles), titles});
    } else if (found.compared == 0) {
      gpu.problems.push_back(
          {ProblemKind::no_baseline,
           concat("no ", noun_for(after.format), " ran both now and in its baseline")});
    }
    std::ranges::move(caveats_of(before, after), std::back_inserter(gpu.caveats));
    for (const FactChange& fact : compare_environments(before, after)) {
      if (should_hold(fact)) {
        gpu.caveats.push_back(concat(fact.name, " was ", fact.before, ", and is ", fact.after));
      }
    }
    if (found.left_out > 0) {
      gpu.caveats.emplace_back("only part was compared, since the baseline's selection differs");
    }
  }

  void share(const std::string& node, const Change& change, Format format) {
    // No two GPUs have the very same times.
    SharedChange& shared =
        shared_[{change.kind, change.key, change.accepted.has_value(),
                 format == Format::bench ? "" : change.before + '\n' + change.after}];
    if (shared.gpus++ == 0) {
      shared.change = change;
    }
    shared.nodes.insert(node);
  }

  Leeway* leeway_;
  std::map<std::tuple<ChangeKind, std::optional<ResultKey>, bool, std::string>, SharedChange>
      shared_;
};

void find_missing(Fleet& fleet, const Fleet& past, const std::optional<NodeList>& nodes,
                  const std::set<const FleetGpu*>& found) {
  for (const auto& [name, earlier] : past.nodes) {
    const auto node = fleet.nodes.find(name);
    if (node == fleet.nodes.end()) {
      if (!nodes && !earlier.gpus.empty()) {
        fleet.nodes[name].problems.push_back(
            {ProblemKind::missing_node, "it is in the baseline, but has no record"});
      }
      continue;
    }
    for (const auto& [uuid, gpu] : earlier.gpus) {
      // A node with no GPU at all has a problem that says why.
      if (!found.contains(&gpu) && !node->second.gpus.empty()) {
        node->second.problems.push_back(
            {ProblemKind::missing_gpu, uuid + " is in the baseline, but has no record"});
      }
    }
  }
}

/// What is wrong with the baseline itself leaves a node without a comparison that can be trusted.
void report_flaws_of(const Fleet& past, Fleet& fleet, const std::optional<NodeList>& nodes) {
  for (const auto& [name, node] : past.nodes) {
    std::vector<Problem> problems = node.problems;
    for (const auto& [uuid, gpu] : node.gpus) {
      problems.insert(problems.end(), gpu.problems.begin(), gpu.problems.end());
    }
    for (const auto& [kind, text, cases] : problems) {
      const bool matters = kind != ProblemKind::missing_gpu &&
                           (!nodes || nodes->contains(name) || fleet.nodes.contains(name));
      if (matters) {
        fleet.nodes[name].problems.push_back({kind, "in the baseline, " + text});
      } else {
        fleet.warnings.push_back(concat("in the baseline of ", name, ", ", text));
      }
    }
  }
}

}  // namespace

void compare_with_past(Fleet& fleet, const Fleet& past, const std::optional<NodeList>& nodes,
                       Leeway& leeway) {
  const PastGpus past_gpus(past);
  History history(leeway);
  std::set<const FleetGpu*> found;
  for (auto& [name, node] : fleet.nodes) {
    for (auto& [uuid, gpu] : node.gpus) {
      if (const FleetGpu* const earlier = past_gpus.find(name, uuid)) {
        found.insert(earlier);
        history.compare(name, gpu, *earlier);
      } else {
        gpu.problems.push_back({ProblemKind::no_baseline, "it is not in the baseline"});
      }
    }
  }
  fleet.changes = std::move(history).finish();
  find_missing(fleet, past, nodes, found);
  report_flaws_of(past, fleet, nodes);
}

}  // namespace cufault
