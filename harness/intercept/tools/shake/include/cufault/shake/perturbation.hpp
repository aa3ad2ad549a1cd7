#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include <cufault/base/names.hpp>
#include <cufault/shake/messages.hpp>

namespace cufault {

enum class PerturbationKind {
  none,
  fills,  ///< The next four at once.
  fresh,
  freed,
  redzones,
  shared,
  hold,
  watch,
  natural,
  crowd,
};

constexpr auto names_of(PerturbationKind /*tag*/) {
  return std::to_array<std::string_view>({"none", "fills", "fresh", "freed", "redzones", "shared",
                                          "hold", "watch", "natural", "crowd"});
}

enum class Fill { zeros, nan, large };

/// A change that a right program cannot notice.
struct Perturbation {
  PerturbationKind kind = PerturbationKind::none;
  Fill fill = Fill::zeros;
  std::set<std::uint64_t> held_sites{};

  /// "fresh memory filled with NaN".
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] ShakeSettings settings() const;

  /// It has the kind, the fill, and enough of the ID of one held site.
  [[nodiscard]] std::uint64_t seed() const;
};

/// Throws a CommandError if the text is no seed that cufault prints.
std::uint64_t seed_value(std::string_view flag, std::string_view text);

/// It holds those of `sites` that the seed names, or all if it names none.
Perturbation perturbation_for(std::uint64_t seed, const std::set<std::uint64_t>& sites);

}  // namespace cufault
