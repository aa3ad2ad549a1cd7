// The console text of `diff` and `fleet`.

#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/compare/fleet.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/model/details.hpp>

namespace cufault {
namespace {

// --json has the rest.
constexpr std::size_t max_entries = 20;
constexpr std::size_t max_differences = 5;

/// `title` on a line, and under it the two sides, with those labels, and the rerun command.
std::string change_text(const std::string& title, const Change& change,
                        const std::string& before = "old", const std::string& after = "new") {
  return concat("  ", one_line(title), '\n',
                format_details({{before, one_line(change.before)},
                                {after, one_line(change.after)},
                                {"software", one_line(change.software)},
                                {"accepted", one_line(change.accepted.value_or(""))},
                                {"rerun", one_line(change.rerun)}},
                               4));
}

std::string warnings_text(const std::vector<std::string>& warnings) {
  std::string text;
  for (const std::string& warning : warnings) {
    text += concat("warning: ", one_line(warning), '\n');
  }
  return text;
}

/// The nodes that have each problem. A node's GPUs are named too, unless all of them have it.
using AffectedByText = std::map<std::string, std::vector<std::string>>;

std::map<ProblemKind, AffectedByText> affected_by_kind(const Fleet& fleet) {
  std::map<ProblemKind, AffectedByText> by_kind;
  for (const auto& [name, node] : fleet.nodes) {
    std::map<Problem, std::vector<std::string>> uuids;
    for (const auto& [uuid, gpu] : node.gpus) {
      for (const Problem& problem : gpu.problems) {
        uuids[problem].push_back(uuid);
      }
    }
    for (const auto& [problem, having] : uuids) {
      by_kind[problem.kind][problem.text].push_back(
          having.size() == node.gpus.size() ? name : concat(name, " (", join(having, ", "), ')'));
    }
    for (const auto& [kind, text, cases] : node.problems) {
      by_kind[kind][text].push_back(name);
    }
  }
  return by_kind;
}

std::string problems_text(const Fleet& fleet) {
  std::string text;
  for (const auto& [kind, affected] : affected_by_kind(fleet)) {
    text += concat('\n', name_of(kind), '\n');
    text += first_entries(affected, max_entries, [](const auto& entry) {
      return concat("  ", one_line(first_few(entry.second, max_entries)), ": ",
                    one_line(entry.first), '\n');
    });
  }
  return text;
}

std::string group_text(const Group& group) {
  const std::string text =
      fmt::format("Group {} ({}): {}, {}{}\n", group.label, group.usual ? "usual" : "odd",
                  count_of(group.gpus, "GPU"), one_line(group.model),
                  group.selection.empty() ? "" : ", " + one_line(group.selection));
  return text + first_entries(group.differences, max_differences, [](const Change& change) {
           return change_text(title_of(change), change, "others", "this group");
         });
}

std::string shared_text(const SharedChange& shared) {
  const Change& change = shared.change;
  return change_text(
      concat(title_of(change), ": ", name_of(change.kind), ", on ", count_of(shared.gpus, "GPU"),
             " (", first_few({shared.nodes.begin(), shared.nodes.end()}), ')'),
      change);
}

}  // namespace

std::string diff_text(const Diff& diff) {
  std::string text = diff.headline + "\n\n";
  text += diff.environment.empty() ? "The environment is the same.\n" : "Environment\n";
  const auto shown = [](const std::string& value) { return value.empty() ? "-" : one_line(value); };
  for (const auto& [name, before, after] : diff.environment) {
    text += fmt::format("  {:<18}  {} -> {}\n", one_line(name), shown(before), shown(after));
  }
  text += warnings_text(diff.warnings);
  for (const auto changes : by_kind(diff.changes)) {
    text += concat('\n', section_title(changes), '\n');
    for (const Change& change : changes) {
      text += change_text(title_of(change), change);
    }
  }
  if (diff.trace && diff.trace->difference) {
    text += "\nWhere they part\n" + format_details(details_of(diff.trace->difference->finding), 2);
  }
  return text;
}

std::string fleet_text(const Fleet& fleet) {
  std::string text = one_line(fleet.headline) + '\n' + warnings_text(fleet.warnings);
  text += problems_text(fleet);
  if (!fleet.groups.empty()) {
    text += "\n" + first_entries(fleet.groups, max_entries, group_text);
  }
  if (!fleet.changes.empty()) {
    text +=
        "\nChanges since the baseline\n" + first_entries(fleet.changes, max_entries, shared_text);
  }
  return text;
}

}  // namespace cufault
