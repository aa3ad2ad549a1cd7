#include <algorithm>

#include <cufault/base/flag_values.hpp>
#include <cufault/compare/accepted.hpp>
#include <cufault/compare/read_record.hpp>
#include <cufault/system/input_file.hpp>

#include "json_reading.hpp"

namespace cufault {
namespace {

constexpr std::size_t max_accepted_mebibytes = 16;

/// A misspelt member would otherwise widen the entry unseen.
void refuse_unknown_members(const JsonView& entry) {
  const std::vector<std::string> known{"case", "kind", "reason", "old", "new", "detector", "suite"};
  for (const std::string& name : entry.member_names()) {
    if (std::ranges::count(known, name) == 0) {
      entry.refuse(concat("has the member '", name, "', which is none of ", one_of(known)));
    }
  }
}

std::string words_of(const JsonView& member) {
  std::string text = member.text();
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
    member.refuse("is blank");
  }
  return text;
}

ChangeKind kind_of(const JsonView& member) {
  // The kinds before this one are of the whole run, and call for another run.
  constexpr ChangeKind first = ChangeKind::failed;
  const auto kind = from_name<ChangeKind>(member.text());
  if (!kind || *kind < first) {
    const auto names = all_names<ChangeKind>();
    member.refuse("is none of " + one_of({names.begin() + static_cast<int>(first), names.end()}));
  }
  return *kind;
}

Acceptance acceptance_of(const JsonView& entry) {
  refuse_unknown_members(entry);
  Acceptance acceptance;
  acceptance.glob = words_of(entry["case"]);
  acceptance.kind = kind_of(entry["kind"]);
  acceptance.suite = entry["suite"].text_or_empty();
  acceptance.detector = entry["detector"].text_or_empty();
  acceptance.before = entry["old"].text_or_empty();
  acceptance.after = entry["new"].text_or_empty();
  acceptance.reason = words_of(entry["reason"]);
  return acceptance;
}

bool matches(const Acceptance& entry, const Change& change) {
  const auto is = [](const std::string& wanted, const std::string& value) {
    return wanted.empty() || wanted == value;
  };
  return change.key && change.kind == entry.kind && matches_glob(entry.glob, change.key->name) &&
         is(entry.suite, change.key->suite) && is(entry.detector, change.key->way) &&
         change.before.find(entry.before) != std::string::npos &&
         (change.has_more ? change.after == entry.after
                          : change.after.find(entry.after) != std::string::npos);
}

}  // namespace

std::vector<Acceptance> read_acceptances(const std::string& path) {
  try {
    const nlohmann::json document = parse_json(read_text(path, max_accepted_mebibytes));
    const JsonView root(document);
    const JsonView list = root["accepted"];
    list.require();
    const std::vector<JsonView> entries = list.elements();
    std::vector<Acceptance> acceptances(entries.size());
    std::ranges::transform(entries, acceptances.begin(), acceptance_of);
    return acceptances;
  } catch (const std::runtime_error& error) {
    throw UnusableFile(path, error.what());
  }
}

void accept(std::vector<Change>& changes, std::vector<Acceptance>& acceptances) {
  for (Change& change : changes) {
    for (Acceptance& entry : acceptances) {
      if (matches(entry, change)) {
        change.accepted = change.accepted.value_or(entry.reason);
        entry.used = true;
      }
    }
  }
}

bool accept_failure(const StoredResult& result, std::vector<Acceptance>& acceptances) {
  bool accepted = false;
  for (Acceptance& entry : acceptances) {
    if (matches(entry, {ChangeKind::failed, result.key, entry.before, describe(result)})) {
      accepted = entry.used = true;
    }
  }
  return accepted;
}

std::vector<std::string> warn_of_unused(const std::vector<Acceptance>& acceptances) {
  std::vector<std::string> warnings;
  for (const Acceptance& entry : acceptances) {
    if (!entry.used) {
      warnings.push_back(concat("the accepted change of '", entry.glob, "' (", name_of(entry.kind),
                                ") did not occur"));
    }
  }
  return warnings;
}

}  // namespace cufault
