#include <tuple>

#include <fmt/core.h>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

/// A record's results by key, since two runs may have named their suites in another order.
using SortedResults = std::vector<const StoredResult*>;

SortedResults sorted_by_key(const StoredResults& results) {
  SortedResults sorted(results.size());
  std::ranges::transform(results, sorted.begin(), [](const StoredResult& each) { return &each; });
  std::ranges::sort(sorted, {}, &StoredResult::key);
  return sorted;
}

/// Leaves out the reasons, which may hold such things as the free memory.
struct ByObservation {
  bool operator()(const SortedResults& left, const SortedResults& right) const {
    const auto observed = [](const StoredResult* result) {
      return std::tie(result->key, result->verdict, result->observed);
    };
    return left != right &&
           std::ranges::lexicographical_compare(left, right, {}, observed, observed);
  }
};

const StoredRecord& run_of(const Gpus& members) { return members.front()->records.at(Format::run); }

/// The usual group is the largest. In a tie, it is the group with fewer failures.
auto rank_of(const Gpus& members) {
  return std::pair(members.size(),
                   -std::ranges::count_if(*run_of(members).results, &StoredResult::failed));
}

/// A, B, ... Z, AA, ...
std::string label_of(std::size_t index) {
  constexpr std::size_t letters = 26;
  std::string label;
  for (++index; index > 0; index = (index - 1) / letters) {
    label.insert(label.begin(), static_cast<char>('A' + ((index - 1) % letters)));
  }
  return label;
}

std::string why_odd(const Group& group, const Group& first) {
  if (&group == &first) {
    return concat("group ", group.label, " is no larger than the next, so there is no majority");
  }
  std::vector<std::string> titles(group.differences.size());
  std::ranges::transform(group.differences, titles.begin(),
                         [](auto& each) { return title_of(each); });
  return concat("group ", group.label, " differs from group ", first.label, " in ",
                first_few(titles));
}

void add_groups(Fleet& fleet, const std::string& model, const std::string& selection,
                std::vector<Gpus> groups) {
  // Ties are broken by the first record's path, so that the labels are deterministic.
  std::ranges::sort(groups, [](const Gpus& left, const Gpus& right) {
    return std::pair(rank_of(right), run_of(left).path) <
           std::pair(rank_of(left), run_of(right).path);
  });
  const std::size_t first = fleet.groups.size();
  const bool has_usual = groups.size() == 1 || rank_of(groups[0]) != rank_of(groups[1]);
  for (const Gpus& members : groups) {
    const bool is_first = fleet.groups.size() == first;
    Group group{label_of(fleet.groups.size()), model, selection, members.size(),
                is_first && has_usual};
    if (!is_first) {
      group.differences = compare_results(run_of(groups.front()), run_of(members), 0).changes;
    }
    fleet.groups.push_back(std::move(group));
    const Group& added = fleet.groups.back();
    const Problem odd{ProblemKind::odd, why_odd(added, fleet.groups[first])};
    for (FleetGpu* gpu : members) {
      gpu->group = added.label;
      if (!added.usual) {
        gpu->problems.push_back(odd);
      }
    }
  }
}

void group_by_behaviour(Fleet& fleet) {
  using Groups = std::map<SortedResults, Gpus, ByObservation>;
  std::map<std::string, std::map<std::string, Groups>> by_model_and_selection;
  for (FleetGpu& gpu : gpus_of(fleet)) {
    if (const StoredRecord* run = complete_record(gpu, Format::run)) {
      Groups& groups = by_model_and_selection[gpu.model][describe(run->selection)];
      groups[sorted_by_key(*run->results)].push_back(&gpu);
    }
  }
  for (const auto& [model, by_selection] : by_model_and_selection) {
    for (const auto& [selection, groups] : by_selection) {
      const auto members = std::views::values(groups);
      add_groups(fleet, model, selection, {members.begin(), members.end()});
    }
    if (by_selection.size() > 1) {
      fleet.warnings.push_back(
          concat("the ", model, " ran ", by_selection.size(),
                 " different selections, which are not compared with each other"));
    }
  }
}

void find_slow_gpus(Fleet& fleet, double tolerance_percent) {
  using GpuTiming = std::pair<const Timing*, FleetGpu*>;
  std::map<std::pair<std::string, ResultKey>, std::vector<GpuTiming>> by_model;
  for (FleetGpu& gpu : gpus_of(fleet)) {
    if (const StoredRecord* bench = complete_record(gpu, Format::bench)) {
      if (std::ranges::any_of(*bench->results, &StoredResult::skipped)) {
        gpu.warnings.emplace_back("some benchmarks were skipped");
      }
      for (const Timing& timing : bench->timings) {
        by_model[{gpu.model, timing.key}].emplace_back(&timing, &gpu);
      }
    }
  }
  const auto median_of = [](const GpuTiming& each) { return each.first->microseconds.median; };
  for (auto& [key, times] : by_model) {
    // With an even count this is the faster of the middle two, so that one GPU of a pair can be
    // slow.
    const auto middle = times.begin() + static_cast<std::ptrdiff_t>((times.size() - 1) / 2);
    std::ranges::nth_element(times, middle, {}, median_of);
    for (auto slower = std::next(middle); slower != times.end(); ++slower) {
      if (const auto kind = compare_times(*middle->first, *slower->first, tolerance_percent)) {
        slower->second->problems.push_back(
            {kind == ChangeKind::slower ? ProblemKind::slow : ProblemKind::inconclusive,
             fmt::format("{} takes {}, and on the model's median GPU {}", title_of(key.second),
                         describe_time(slower->first->microseconds),
                         describe_time(middle->first->microseconds))});
      }
    }
  }
}

/// Warns of each GPU whose driver or mode is not the most common. A mode is compared only within a
/// model, since models differ in what they support.
void warn_of_unusual_settings(Fleet& fleet) {
  std::map<std::pair<std::string, std::string>, std::map<std::string, Gpus>> settings;
  for (FleetGpu& gpu : gpus_of(fleet)) {
    settings[{"driver", ""}][gpu.driver].push_back(&gpu);
    for (const char* const mode : gpu_mode_names) {
      settings[{mode, gpu.model}][gpu.records.begin()->second.fact(mode)].push_back(&gpu);
    }
  }
  for (auto& [setting, by_value] : settings) {
    by_value.erase("");
    const auto usual =
        std::ranges::max_element(by_value, {}, [](const auto& each) { return each.second.size(); });
    for (const auto& [value, gpus] : by_value) {
      for (FleetGpu* const gpu : value == usual->first ? Gpus() : gpus) {
        gpu->warnings.push_back(concat(setting.first, " is ", value, ", but ", usual->first, " on ",
                                       count_of(usual->second.size(), "other GPU")));
      }
    }
  }
}

/// A format of record that half of the GPUs have is expected of all.
void find_missing_records(Fleet& fleet) {
  for (const Format format : all_values<Format>()) {
    const auto has_it = [&](const FleetGpu& gpu) { return gpu.records.contains(format); };
    const bool is_expected =
        2 * std::ranges::count_if(gpus_of(fleet), has_it) >= std::ranges::distance(gpus_of(fleet));
    for (FleetGpu& gpu : gpus_of(fleet)) {
      if (is_expected && !has_it(gpu)) {
        gpu.problems.push_back(missing_record(format));
      }
    }
  }
}

void find_shared_uuids(Fleet& fleet) {
  for (const auto& [uuid, gpus] : gpus_by_uuid(fleet)) {
    if (!uuid.empty() && gpus.size() > 1) {
      std::vector<std::string> nodes(gpus.size());
      std::ranges::transform(gpus, nodes.begin(), &FleetGpu::node);
      const std::string text = concat(uuid, " has records on several nodes: ", first_few(nodes));
      for (FleetGpu* const gpu : gpus) {
        gpu->problems.push_back({ProblemKind::duplicate, text});
      }
    }
  }
}

}  // namespace

void compare_with_peers(Fleet& fleet, double tolerance_percent) {
  group_by_behaviour(fleet);
  // Two healthy GPUs differ more, because of their slots and hosts, than two runs on one GPU.
  constexpr double min_tolerance = 25;
  find_slow_gpus(fleet, std::max(tolerance_percent, min_tolerance));
  find_missing_records(fleet);
  find_shared_uuids(fleet);
  warn_of_unusual_settings(fleet);
}

}  // namespace cufault
