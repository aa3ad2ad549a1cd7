#include <fnmatch.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/number.hpp>
#include <cufault/base/selection.hpp>
#include <cufault/base/text.hpp>

namespace cufault {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replace = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal =
          std::exchange(row[column], std::min({replace, row[column] + 1, row[column - 1] + 1}));
    }
  }
  return row.back();
}

std::string no_match_message(const std::string& glob, const std::vector<std::string>& names,
                             std::string_view noun) {
  constexpr std::size_t max_typos = 3;
  const auto distance = [&](const std::string& name) {
    const std::string without_family = name.substr(name.rfind('/') + 1);
    return std::min(edit_distance(glob, name), edit_distance(glob, without_family));
  };
  const auto nearest = std::ranges::min_element(names, {}, distance);
  const bool is_close = nearest != names.end() && distance(*nearest) <= max_typos;
  return concat("no ", noun, " matches '", glob, "'",
                is_close ? concat("; did you mean ", *nearest, "?") : "");
}

}  // namespace

bool matches_glob(const std::string& glob, const std::string& name) {
  const std::string family = glob + (glob.ends_with('/') ? "*" : "/*");
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0 ||
         fnmatch(family.c_str(), name.c_str(), 0) == 0;
}

bool is_selected(const std::vector<std::string>& globs, const std::string& name) {
  return globs.empty() ||
         std::ranges::any_of(globs, [&](const auto& glob) { return matches_glob(glob, name); });
}

void require_matches(const std::vector<std::string>& globs, const std::vector<std::string>& names,
                     std::string_view noun) {
  for (const std::string& glob : globs) {
    if (std::ranges::none_of(names, [&](const auto& name) { return matches_glob(glob, name); })) {
      throw CommandError(exit_code::nothing_tested, no_match_message(glob, names, noun));
    }
  }
}

std::optional<Shard> parse_shard(std::string_view text) {
  const auto index = parse_number<std::size_t>(take_until(text, "/").value_or(""));
  const auto count = parse_number<std::size_t>(text);
  if (!index || !count || *index < 1 || *index > *count) {
    return std::nullopt;
  }
  return Shard{.index = *index, .count = *count};
}

}  // namespace cufault
