// Judges class names: training gives each a number, so there must be no more than the classes.

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "causes.hpp"
#include "fields.hpp"
#include "keys.hpp"

namespace cufault::labels {
namespace {

using NameEntry = const Names::value_type*;

/// Of two that are as common, the one that came later is likelier to be the mistake.
std::vector<NameEntry> commonest_first(const Names& names) {
  std::vector<NameEntry> entries;
  entries.reserve(names.size());
  for (const auto& entry : names) {
    entries.push_back(&entry);
  }
  std::ranges::sort(entries, [](NameEntry one, NameEntry other) {
    const auto place = [](NameEntry entry) {
      return std::tie(entry->second.first.file, entry->second.first.position, entry->first);
    };
    return one->second.count != other->second.count ? one->second.count > other->second.count
                                                    : place(one) < place(other);
  });
  return entries;
}

/// `kept` are the names that are not misspelt, the commonest first.
void reject_surplus(NameVerdict& verdict, const std::vector<NameEntry>& kept, const Tally& tally,
                    std::size_t classes) {
  std::vector<std::string> surplus;
  for (std::size_t index = classes; index < kept.size(); ++index) {
    verdict.rejected.push_back(kept[index]->first);
    surplus.push_back(in_quotes(kept[index]->first));
  }
  const bool has_uncounted = tally.counts().out_of_range > 0;
  const bool are_rare = kept[classes]->second.count * 10 < tally.counts().valid / classes;
  if (are_rare && !has_uncounted) {
    verdict.causes.push_back(
        {CauseKind::stray_value,
         concat("Beside ", classes,
                " common names there are rare ones, which may be typos: ", first_few(surplus), "."),
         concat("Fix those samples; or, if these are classes too, give the last layer ",
                kept.size(), " outputs."),
         "labels/stray_label"});
  } else {
    verdict.causes.push_back({CauseKind::too_few_classes,
                              concat("There are ", has_uncounted ? "over " : "", kept.size(),
                                     " different names, which is more than the model's ", classes,
                                     " classes. The rarest count as out of range."),
                              has_uncounted
                                  ? "Check that this is the column of the labels."
                                  : concat("Give the last layer ", kept.size(),
                                           " outputs, unless some of the names mean one class."),
                              "labels/head_narrower_than_data_set"});
  }
}

}  // namespace

NameVerdict judge_class_names(const Tally& tally, std::int64_t classes) {
  const bool fit = std::cmp_less_equal(tally.names().size(), classes);
  NameVerdict verdict;
  std::vector<NameEntry> kept;
  std::vector<std::string> pairs;
  std::map<std::string, NameEntry> spellings;
  for (const NameEntry entry : commonest_first(tally.names())) {
    // Tags such as "." and "-" are punctuation alone, and all differ.
    const std::string simple = simplified(trimmed(entry->first));
    const auto [usual, is_new] = spellings.emplace(simple.empty() ? entry->first : simple, entry);
    if (is_new) {
      kept.push_back(entry);
      continue;
    }
    pairs.push_back(concat(in_quotes(entry->first), " beside ", in_quotes(usual->second->first)));
    if (!fit) {
      verdict.rejected.push_back(entry->first);
    }
  }
  const std::string misspelt =
      concat("Some names differ only in case, spaces or punctuation: ", first_few(pairs), ".");
  if (!pairs.empty() && fit) {
    verdict.warnings.push_back({misspelt});
  } else if (!pairs.empty()) {
    verdict.causes.push_back(
        {CauseKind::misspelt_name, misspelt,
         concat("If they mean one class, spell it one way; if not, give the last layer ",
                tally.names().size(), " outputs."),
         "labels/head_narrower_than_data_set"});
  }
  const auto number = std::ranges::find_if(
      kept, [](NameEntry entry) { return parse_number(entry->first).has_value(); });
  if (number != kept.end()) {
    verdict.warnings.push_back({concat("Most labels are names, so ", in_quotes((*number)->first),
                                       " is taken for a name too.")});
  }
  if (std::cmp_greater(kept.size(), classes)) {
    reject_surplus(verdict, kept, tally, static_cast<std::size_t>(classes));
  }
  return verdict;
}

}  // namespace cufault::labels
