#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cufault {

/// Whether `name` matches a shell pattern, whose `*` also crosses `/`, or is in the family that
/// the pattern names.
bool matches_glob(const std::string& glob, const std::string& name);

/// Whether any of the globs matches. With no globs, everything is selected.
bool is_selected(const std::vector<std::string>& globs, const std::string& name);

/// Throws a CommandError if a glob matches no name, so that a typo cannot silently shrink a run.
/// The message suggests a name that is close.
void require_matches(const std::vector<std::string>& globs, const std::vector<std::string>& names,
                     std::string_view noun = "case");

/// Part `index` of `count`, counted from 1.
struct Shard {
  std::size_t index = 1;
  std::size_t count = 1;

  bool operator==(const Shard&) const = default;
};

/// Reads "K/N".
std::optional<Shard> parse_shard(std::string_view text);

/// Cases are assigned round-robin, so that each family's cost is spread over the shards.
constexpr bool in_shard(const Shard& shard, std::size_t position) {
  return position % shard.count == shard.index - 1;
}

}  // namespace cufault
