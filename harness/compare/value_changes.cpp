#include <algorithm>
#include <map>

#include <cufault/base/text.hpp>
#include <cufault/compare/change.hpp>

namespace cufault {
namespace {

/// Every value that differs, or that only one side has.
std::vector<ValueChange> differing_values(std::span<const StoredValue> before,
                                          std::span<const StoredValue> after) {
  std::vector<ValueChange> found;
  auto old = before.begin();
  auto now = after.begin();
  while (old != before.end() || now != after.end()) {
    if (now == after.end() || (old != before.end() && old->name < now->name)) {
      found.push_back({.name = old->name, .before = old->text});
      ++old;
    } else if (old == before.end() || now->name < old->name) {
      found.push_back({.name = now->name, .after = now->text});
      ++now;
    } else {
      if (old->text != now->text) {
        found.push_back({.name = old->name, .before = old->text, .after = now->text});
      }
      ++old;
      ++now;
    }
  }
  return found;
}

ChangeKind kind_of_value_change(const ValueChange& value) {
  if (!value.after) {
    return ChangeKind::missing;
  }
  return value.before ? ChangeKind::value : ChangeKind::added;
}

/// Whether another change of the case already accounts for its values of that kind.
bool is_accounted_for(ChangeKind kind, const StoredResult& before, const StoredResult& after) {
  if (kind == ChangeKind::value) {
    return before.answers.bug_present != after.answers.bug_present;
  }
  // A case ends at its first failure, without the values that follow.
  return kind == ChangeKind::missing ? after.failed : before.failed;
}

std::string describe_side(const std::vector<ValueChange>& values,
                          std::optional<std::string> ValueChange::* side) {
  if (!(values.front().*side)) {
    return not_in_the_record;
  }
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), [&](const ValueChange& each) {
    return describe_value(each.name, each.*side);
  });
  return first_few(texts);
}

}  // namespace

std::string describe_value(const std::string& name, const std::optional<std::string>& text) {
  return text ? name + " = " + *text : not_in_the_record;
}

Change with_values(Change change, std::vector<ValueChange> values) {
  change.before = describe_side(values, &ValueChange::before);
  change.after = describe_side(values, &ValueChange::after);
  change.values = std::move(values);
  return change;
}

std::vector<Change> compare_values(const StoredResult& before, const StoredResult& after) {
  if (before.answers.values == after.answers.values) {
    return {};
  }
  std::map<ChangeKind, std::vector<ValueChange>> values_by_kind;
  for (ValueChange& value : differing_values(before.answers.values, after.answers.values)) {
    values_by_kind[kind_of_value_change(value)].push_back(std::move(value));
  }
  std::vector<Change> changes;
  for (auto& [kind, values] : values_by_kind) {
    if (!is_accounted_for(kind, before, after)) {
      changes.push_back(with_values({.kind = kind, .key = after.key}, std::move(values)));
    }
  }
  return changes;
}

}  // namespace cufault
