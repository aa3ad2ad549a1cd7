#include <algorithm>
#include <set>
#include <tuple>

#include <cufault/base/text.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

/// Finds a GPU of the baseline on its own node, or else wherever it was before it was moved.
class BaselineGpus {
 public:
  explicit BaselineGpus(const Fleet& baseline) {
    for (const auto& [name, node] : baseline.nodes) {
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
bool is_unaffected_by_upgrade(const FactChange& fact) {
  return !fact.before.empty() && !fact.after.empty() &&
         (fact.name == "runtime" || std::ranges::count(gpu_mode_names, fact.name) > 0);
}

/// Compares GPUs with their baselines, and gathers the changes that they share.
class BaselineComparer {
 public:
  explicit BaselineComparer(DiffOptions& options) : options_(&options) {}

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
    ResultChanges found = compare_results(before, after, options_->tolerance_percent);
    accept(found.changes, options_->acceptances);
    std::vector<std::string> changed;
    std::vector<std::string> noisy;
    for (const Change& change : found.changes) {
      share(node, change, after.format);
      if (!change.accepted && change.kind != ChangeKind::faster) {
        (change.kind == ChangeKind::inconclusive ? noisy : changed).push_back(title_of(change));
      }
    }
    add_problem(gpu, ProblemKind::changed, "it differs from its baseline in ", changed);
    add_problem(gpu, ProblemKind::inconclusive, "it is too noisy to compare with its baseline in ",
                noisy);
    if (changed.empty() && found.compared == 0) {
      gpu.problems.push_back(
          {ProblemKind::no_baseline,
           concat("no ", noun_for(after.format), " ran both now and in its baseline")});
    }
    std::ranges::move(warnings_about(before, after), std::back_inserter(gpu.warnings));
    for (const FactChange& fact : compare_environments(before, after)) {
      if (is_unaffected_by_upgrade(fact)) {
        gpu.warnings.push_back(concat(fact.name, " was ", fact.before, ", and is ", fact.after));
      }
    }
    if (found.left_out > 0) {
      gpu.warnings.emplace_back("only part was compared, since the baseline's selection differs");
    }
  }

  void share(const std::string& node, const Change& change, Format format) {
    // No two GPUs have exactly the same times.
    SharedChange& shared =
        shared_[{change.kind, change.key, change.accepted.has_value(),
                 format == Format::bench ? "" : change.before + '\n' + change.after}];
    if (shared.gpus++ == 0) {
      shared.change = change;
    }
    shared.nodes.insert(node);
  }

  DiffOptions* options_;
  std::map<std::tuple<ChangeKind, std::optional<ResultKey>, bool, std::string>, SharedChange>
      shared_;
};

void find_missing(Fleet& fleet, const Fleet& baseline, const std::optional<NodeList>& nodes,
                  const std::set<const FleetGpu*>& found) {
  for (const auto& [name, earlier] : baseline.nodes) {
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

/// A problem in a node's baseline makes its comparison unreliable.
void report_baseline_problems(const Fleet& baseline, Fleet& fleet,
                              const std::optional<NodeList>& nodes) {
  for (const auto& [name, node] : baseline.nodes) {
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

void compare_with_baseline(Fleet& fleet, const Fleet& baseline,
                           const std::optional<NodeList>& nodes, DiffOptions& options) {
  const BaselineGpus baseline_gpus(baseline);
  BaselineComparer comparer(options);
  std::set<const FleetGpu*> found;
  for (auto& [name, node] : fleet.nodes) {
    for (auto& [uuid, gpu] : node.gpus) {
      if (const FleetGpu* const earlier = baseline_gpus.find(name, uuid)) {
        found.insert(earlier);
        comparer.compare(name, gpu, *earlier);
      } else {
        gpu.problems.push_back({ProblemKind::no_baseline, "it is not in the baseline"});
      }
    }
  }
  fleet.changes = std::move(comparer).finish();
  find_missing(fleet, baseline, nodes, found);
  report_baseline_problems(baseline, fleet, nodes);
}

}  // namespace cufault
