#include <algorithm>
#include <set>

#include <gmock/gmock.h>

#include <cufault/base/text.hpp>
#include <cufault/compare/fleet.hpp>

#include "support/property.hpp"

namespace cufault {
namespace {

template <class T>
T one_of(std::initializer_list<T> choices) {
  return *rc::gen::elementOf(std::vector(choices));
}

StoredResult any_result(int number) {
  StoredResult result;
  result.key = {"suite", concat("case_", number), "plain"};
  result.verdict = one_of({"pass", "pass", "pass", "skip", "unconfirmed", "missed", "crash"});
  result.failed = result.verdict == "missed" || result.verdict == "crash";
  if (!result.skipped()) {
    StoredObservation& observed = result.observed.emplace();
    observed.failure = one_of({"cudaErrorAssert", "cudaErrorAssert", "no error"});
    observed.place = one_of({"sync", "sync", "launch"});
    observed.sticky = one_of({true, true, false});
    observed.detected = observed.failure != "no error";
    result.answers.bug_present = one_of({false, false, true});
    result.answers.values = {StoredValue{"sum", one_of({"1", "1", "2"})}};
  }
  return result;
}

using Results = std::vector<StoredResult>;

Results results_of(const StoredRecord& record) {
  return {record.results->begin(), record.results->end()};
}

StoredRecord record_of(Results results) {
  StoredRecord record;
  record.results = owning_list(std::move(results));
  return record;
}

StoredRecord any_record(int max_cases = 4) {
  Results results;
  for (int number = 0; number < max_cases; ++number) {
    if (one_of({true, true, true, false})) {
      results.push_back(any_result(number));
    }
  }
  return record_of(std::move(results));
}

std::set<std::string> changed_cases(const StoredRecord& before, const StoredRecord& after) {
  std::set<std::string> names;
  for (const Change& change : compare_results(before, after, 0).changes) {
    names.insert(title_of(change));
  }
  return names;
}

TEST(DiffProperty, NamesExactlyTheCasesThatDifferWhicheverSideIsOld) {
  test::expect_property([] {
    const StoredRecord one = any_record();
    const StoredRecord other = any_record();
    Results differing;
    std::ranges::set_symmetric_difference(results_of(one), results_of(other),
                                          std::back_inserter(differing));
    std::set<std::string> names;
    for (const StoredResult& result : differing) {
      names.insert(result.key.name);
    }
    RC_ASSERT(changed_cases(one, other) == names);
    RC_ASSERT(changed_cases(other, one) == names);
  });
}

TEST(DiffProperty, IsNeverTheSameIfACaseFailsOrNonePasses) {
  test::expect_property([] {
    const StoredRecord record = any_record();
    const bool is_healthy = std::ranges::none_of(*record.results, &StoredResult::failed) &&
                            std::ranges::any_of(*record.results, &StoredResult::passed);
    RC_ASSERT((diff_records(record, record, {}).exit_code == 0) == is_healthy);
  });
}

TEST(DiffProperty, LostCoverageIsARegression) {
  test::expect_property([] {
    const StoredRecord before = any_record();
    Results fewer = results_of(before);
    RC_PRE(!fewer.empty());
    RC_PRE(!fewer.back().skipped());
    if (one_of({true, false})) {
      fewer.pop_back();
    } else {
      fewer.back() = {fewer.back().key, "skip"};
    }
    RC_ASSERT(diff_records(before, record_of(fewer), {}).verdict == DiffVerdict::regressed);
  });
}

TEST(DiffProperty, AShardLosesNothingUnlessOneOfItsOwnCasesIsGone) {
  test::expect_property([] {
    const StoredRecord whole = any_record(12);
    Shard shard;
    shard.count = one_of<std::size_t>({2, 3, 5});
    shard.index = *rc::gen::inRange<std::size_t>(1, shard.count + 1);
    Results selected;
    for (std::size_t index = shard.index - 1; index < whole.results->size(); index += shard.count) {
      selected.push_back(whole.results->at(index));
    }
    RC_PRE(!selected.empty());
    StoredRecord part = record_of(selected);
    part.selection.shard = shard;
    RC_ASSERT(changed_cases(whole, part).empty());

    const std::set gone{selected.back().key.name};
    selected.pop_back();
    part.results = record_of(selected).results;
    RC_ASSERT(changed_cases(whole, part) == gone);
  });
}

TEST(FleetProperty, TwoGpusShareAGroupExactlyIfTheyBehaveAlike) {
  test::expect_property([] {
    FleetRecords records;
    for (int node = 0; node < 6; ++node) {
      records.records.push_back(any_record(1));
      records.records.back().facts = {
          {"host", concat(node)}, {"gpu", "T4"}, {"uuid", concat("GPU-", node)}};
    }
    const Fleet fleet = judge_fleet(records, {});
    const auto group_of = [&](const StoredRecord& record) {
      return fleet.nodes.at(record.fact("host")).gpus.at(record.fact("uuid")).group;
    };
    for (const StoredRecord& one : records.records) {
      for (const StoredRecord& other : records.records) {
        RC_ASSERT((group_of(one) == group_of(other)) == (results_of(one) == results_of(other)));
      }
    }
    RC_ASSERT(std::ranges::count_if(fleet.groups, &Group::usual) <= 1);
    RC_ASSERT(fleet.groups.size() == 1 || fleet.exit_code == 1);
  });
}

}  // namespace
}  // namespace cufault
