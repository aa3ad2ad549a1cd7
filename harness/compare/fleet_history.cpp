#include <algorithm>
#include <set>
#include <tuple>

#include <cufault/model/text.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

bool has_problem(const std::vector<Problem>& problems, ProblemKind kind) {
  return std::ranges::count(problems, kind, &Problem::kind) > 0;
}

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

/// Compares GPUs with their earlier selves, and gathers the changes that they share.
class History {
 public:
  explicit History(Leeway& leeway) : leeway_(&leeway) {}

  void compare(FleetGpu& gpu, const FleetGpu& earlier) {
    for (const Format format : all_values<Format>()) {
      const StoredRecord* const before = complete_record(earlier, format);
      const StoredRecord* const after = complete_record(gpu, format);
      if (before != nullptr && after != nullptr) {
        compare(gpu, *before, *after);
      } else if (after != nullptr) {
        gpu.problems.push_back(
            {ProblemKind::no_baseline,
             concat("the baseline has no complete ", name_of(format), " record of it")});
      } else if (earlier.records.contains(format) && !gpu.records.contains(format) &&
                 !has_problem(gpu.problems, ProblemKind::missing_record)) {
        gpu.problems.push_back(
            {ProblemKind::missing_record,
             concat("it has no ", name_of(format), " record, as the baseline has")});
      }
    }
  }

  AcceptedFailures finish(Fleet& fleet) && {
    for (auto& [key, shared] : shared_) {
      fleet.changes.push_back(std::move(shared));
    }
    if (narrowed_ > 0) {
      fleet.warnings.push_back(concat(count_of(narrowed_, "record"),
                                      " and their baselines are of different selections, and were "
                                      "compared only where those overlap"));
    }
    return std::move(accepted_failures_);
  }

 private:
  void compare(FleetGpu& gpu, const StoredRecord& before, const StoredRecord& after) {
    if (before.started && after.started && *after.started <= *before.started) {
      gpu.problems.push_back({ProblemKind::stale, concat("its ", name_of(after.format),
                                                         " record is no newer than its baseline")});
    }
    ResultChanges found = compare_results(before, after, leeway_->tolerance_percent);
    accept(found.changes, leeway_->acceptances);
    narrowed_ += found.left_out > 0 ? 1U : 0U;
    std::vector<std::string> titles;
    for (const Change& change : found.changes) {
      share(change);
      if (change.accepted && change.kind == ChangeKind::failed && change.key) {
        accepted_failures_[&after].push_back(*change.key);
      }
      if (!change.accepted && change.kind != ChangeKind::faster) {
        titles.push_back(title_of(change));
      }
    }
    if (!titles.empty()) {
      gpu.problems.push_back(
          {ProblemKind::changed, "it differs from its baseline in " + first_few(titles)});
    } else if (found.compared == 0) {
      gpu.problems.push_back(
          {ProblemKind::no_baseline,
           concat("no ", noun_for(after.format), " ran both now and in its baseline")});
    }
  }

  void share(const Change& change) {
    // No two GPUs have the very same times.
    const bool is_timing = change.key && change.key->way.find('/') != std::string::npos;
    SharedChange& shared = shared_[{change.kind, change.key, change.accepted.has_value(),
                                    is_timing ? "" : change.before + '\n' + change.after}];
    if (shared.gpus++ == 0) {
      shared.change = change;
    }
  }

  Leeway* leeway_;
  std::map<std::tuple<ChangeKind, std::optional<ResultKey>, bool, std::string>, SharedChange>
      shared_;
  AcceptedFailures accepted_failures_;
  std::size_t narrowed_ = 0;
};

void find_missing(Fleet& fleet, const Fleet& past, const std::optional<NodeList>& nodes,
                  const std::set<const FleetGpu*>& found) {
  for (const auto& [name, earlier] : past.nodes) {
    if (nodes && !nodes->contains(name) && !fleet.nodes.contains(name)) {
      continue;
    }
    for (const auto& [uuid, gpu] : earlier.gpus) {
      if (found.contains(&gpu)) {
        continue;
      }
      const auto [node, is_new] = fleet.nodes.try_emplace(name);
      std::vector<Problem>& problems = node->second.problems;
      if (is_new) {
        problems.push_back({ProblemKind::missing_node, "it is in the baseline, but has no record"});
      } else if (!has_problem(problems, ProblemKind::missing_node)) {
        problems.push_back(
            {ProblemKind::missing_gpu, uuid + " is in the baseline, but has no record"});
      }
    }
  }
}

}  // namespace

AcceptedFailures compare_with_past(Fleet& fleet, const Fleet& past,
                                   const std::optional<NodeList>& nodes, Leeway& leeway) {
  const PastGpus past_gpus(past);
  History history(leeway);
  std::set<const FleetGpu*> found;
  for (auto& [name, node] : fleet.nodes) {
    for (auto& [uuid, gpu] : node.gpus) {
      if (const FleetGpu* const earlier = past_gpus.find(name, uuid)) {
        found.insert(earlier);
        history.compare(gpu, *earlier);
      } else {
        gpu.problems.push_back({ProblemKind::no_baseline, "it is not in the baseline"});
      }
    }
  }
  find_missing(fleet, past, nodes, found);
  return std::move(history).finish(fleet);
}

}  // namespace cufault
