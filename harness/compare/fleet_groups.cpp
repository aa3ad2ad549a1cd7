// Groups of GPUs that behave alike, and which of them are odd.

#include <tuple>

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
      return std::tie(result->key, result->verdict, result->observed, result->answers);
    };
    // Most results are shared, and need no closer look.
    const auto [from_left, from_right] = std::ranges::mismatch(left, right);
    return std::ranges::lexicographical_compare(from_left, left.end(), from_right, right.end(), {},
                                                observed, observed);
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

/// A group that agrees with each larger leader, except where their software differs.
struct Leader {
  const Gpus* members = nullptr;
  std::size_t index = 0;  ///< In Fleet::groups.
};

std::vector<Change> differences_from(const Leader& leader, const Gpus& members) {
  return compare_results(run_of(*leader.members), run_of(members), 0).changes;
}

void mark_as_odd(Group& group, const Gpus& members, const std::string& why) {
  group.usual = false;
  for (FleetGpu* const gpu : members) {
    gpu->problems.push_back({ProblemKind::odd, concat("group ", group.label, ' ', why)});
  }
}

/// Marks the fleet's last group as odd if it differs from the leader in more than its software
/// explains. If the two rank alike, the leader is odd too.
void check_against(const Leader& leader, const Gpus& members, Fleet& fleet) {
  std::vector<Change> differences = differences_from(leader, members);
  std::erase_if(differences, [](const Change& each) { return !each.software.empty(); });
  if (differences.empty()) {
    return;
  }
  std::vector<std::string> titles;
  for (const Change& change : differences) {
    add_title(titles, change);
  }
  Group& group = fleet.groups.back();
  Group& larger = fleet.groups[leader.index];
  group.compared_with = larger.label;
  group.differences = std::move(differences);
  mark_as_odd(group, members,
              concat("differs from group ", larger.label, " in ", first_few(titles)));
  if (larger.usual && rank_of(members) == rank_of(*leader.members)) {
    mark_as_odd(larger, *leader.members, "is no larger than the next, so there is no majority");
  }
}

void add_groups(Fleet& fleet, const std::string& model, const std::string& selection,
                std::vector<Gpus> groups) {
  // Ties are broken by the first record's path, so that the labels are deterministic.
  std::ranges::sort(groups, [](const Gpus& left, const Gpus& right) {
    return std::pair(rank_of(right), run_of(left).path) <
           std::pair(rank_of(left), run_of(right).path);
  });
  std::vector<Leader> leaders;
  for (const Gpus& members : groups) {
    const std::size_t index = fleet.groups.size();
    Group& group = fleet.groups.emplace_back(
        Group{label_of(index), model, selection, members.size(), /*usual=*/true});
    for (FleetGpu* const gpu : members) {
      gpu->group = group.label;
    }
    for (auto leader = leaders.begin(); leader != leaders.end() && group.usual; ++leader) {
      check_against(*leader, members, fleet);
    }
    if (!group.usual) {
      continue;
    }
    if (!leaders.empty()) {
      group.compared_with = fleet.groups[leaders.front().index].label;
      group.differences = differences_from(leaders.front(), members);
    }
    leaders.push_back({&members, index});
  }
}

}  // namespace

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

}  // namespace cufault
