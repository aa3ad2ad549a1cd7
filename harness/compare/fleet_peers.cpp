#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include <cufault/model/text.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

/// Leaves out the reasons, which may hold such things as the free memory.
struct ByBehaviour {
  bool operator()(const StoredResults* left, const StoredResults* right) const {
    const auto behaviour = [](const StoredResult& result) {
      return std::tie(result.key, result.verdict, result.outcome);
    };
    return left != right &&
           std::ranges::lexicographical_compare(*left, *right, {}, behaviour, behaviour);
  }
};

using Members = std::vector<FleetGpu*>;

const StoredRecord& run_of(const Members& members) {
  return members.front()->records.at(Format::run);
}

/// The larger group is the usual one, and of two that are as large, the one with fewer failures.
auto standing(const Members& members) {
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
    return concat("group ", group.label,
                  " is no larger than the next, so neither is the usual one");
  }
  std::vector<std::string> titles(group.differences.size());
  std::ranges::transform(group.differences, titles.begin(),
                         [](auto& each) { return title_of(each); });
  return concat("group ", group.label, " differs from group ", first.label, " in ",
                first_few(titles));
}

void add_groups(Fleet& fleet, const std::string& model, const std::string& selection,
                std::vector<Members> cohort) {
  std::ranges::stable_sort(cohort, std::greater<>(), standing);
  const std::size_t first = fleet.groups.size();
  const bool has_usual = cohort.size() == 1 || standing(cohort[0]) != standing(cohort[1]);
  for (const Members& members : cohort) {
    const bool is_first = fleet.groups.size() == first;
    Group group{label_of(fleet.groups.size()), model, selection, members.size(),
                is_first && has_usual};
    if (!is_first) {
      group.differences = compare_results(run_of(cohort.front()), run_of(members), 0).changes;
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
  std::map<std::pair<std::string, std::string>,
           std::map<const StoredResults*, Members, ByBehaviour>>
      cohorts;
  for_each_gpu(fleet, [&](FleetGpu& gpu) {
    if (const StoredRecord* run = complete_record(gpu, Format::run)) {
      cohorts[{gpu.model, describe(run->selection)}][run->results.get()].push_back(&gpu);
    }
  });
  for (auto& [key, groups] : cohorts) {
    std::vector<Members> cohort;
    for (auto& [behaviour, members] : groups) {
      cohort.push_back(std::move(members));
    }
    add_groups(fleet, key.first, key.second, std::move(cohort));
  }
}

void find_slow_gpus(Fleet& fleet, double tolerance_percent) {
  using Timed = std::pair<Interval, FleetGpu*>;
  std::map<std::pair<std::string, ResultKey>, std::vector<Timed>> by_model;
  for_each_gpu(fleet, [&](FleetGpu& gpu) {
    if (const StoredRecord* bench = complete_record(gpu, Format::bench)) {
      for (const Timing& timing : bench->timings) {
        by_model[{gpu.model, timing.key}].emplace_back(timing.microseconds, &gpu);
      }
    }
  });
  for (auto& [key, times] : by_model) {
    // Of two in the middle it takes the quicker, so that one of a pair can be slow.
    const auto middle = times.begin() + static_cast<std::ptrdiff_t>((times.size() - 1) / 2);
    std::ranges::nth_element(times, middle, {},
                             [](const Timed& each) { return each.first.median; });
    for (const auto& [time, gpu] : times) {
      if (is_slower(time, middle->first, tolerance_percent)) {
        gpu->problems.push_back(
            {ProblemKind::slow,
             fmt::format("{} takes {:.2f} us, and on the model's median GPU {:.2f}",
                         title_of(key.second), time.median, middle->first.median)});
      }
    }
  }
}

void find_missing_records(Fleet& fleet) {
  std::size_t gpus = 0;
  std::map<Format, std::size_t> having;
  for_each_gpu(fleet, [&](const FleetGpu& gpu) {
    ++gpus;
    for (const auto& [format, record] : gpu.records) {
      ++having[format];
    }
  });
  for_each_gpu(fleet, [&](FleetGpu& gpu) {
    for (const auto& [format, count] : having) {
      if (2 * count >= gpus && !gpu.records.contains(format)) {
        gpu.problems.push_back({ProblemKind::missing_record,
                                concat("it has no ", name_of(format), " record, as others have")});
      }
    }
  });
}

}  // namespace

void compare_with_peers(Fleet& fleet, double tolerance_percent) {
  group_by_behaviour(fleet);
  find_slow_gpus(fleet, tolerance_percent);
  find_missing_records(fleet);
}

}  // namespace cufault
