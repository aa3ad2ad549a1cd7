#include <algorithm>
#include <iterator>

#include <cufault/base/flag_values.hpp>
#include <cufault/base/text.hpp>
#include <cufault/shake/perturbation.hpp>
#include <cufault/trace/checksum.hpp>

namespace cufault {
namespace {

constexpr std::uint64_t site_bits = ~std::uint64_t{0xFF};

std::uint64_t kind_in(std::uint64_t seed) { return seed & 0xFU; }
std::uint64_t fill_in(std::uint64_t seed) { return (seed >> 4U) & 0xFU; }

}  // namespace

std::string Perturbation::describe() const {
  constexpr std::array texts{
      "nothing changed",        "unwritten memory filled",
      "fresh memory filled",    "freed memory filled",
      "redzones filled",        "shared memory filled",
      "unordered work delayed", "copies and kernels delayed against the host",
      "streams running freely", "blocks running one at a time"};
  const bool is_fill = kind != PerturbationKind::none && kind < PerturbationKind::hold;
  const char* const pattern = fill == Fill::nan ? " with NaN" : " with a large number";
  return concat(texts.at(static_cast<std::size_t>(kind)), is_fill ? pattern : "");
}

ShakeSettings Perturbation::settings() const {
  using enum PerturbationKind;
  constexpr std::array patterns{0U, checksum::nan_pattern, checksum::large_pattern};
  const auto pattern_for = [&](std::initializer_list<PerturbationKind> kinds) {
    return kind == fills || std::ranges::count(kinds, kind) > 0
               ? patterns.at(static_cast<std::size_t>(fill))
               : 0;
  };
  return {.schedule = from_name<ScheduleKind>(name_of(kind)).value_or(ScheduleKind::serial),
          .fresh_pattern = pattern_for({fresh, hold}),
          .freed_pattern = pattern_for({freed, hold}),
          .redzone_pattern = pattern_for({redzones}),
          .shared_pattern = pattern_for({shared}),
          .held_sites = {held_sites.begin(), held_sites.end()}};
}

std::uint64_t Perturbation::seed() const {
  return (held_sites.size() == 1 ? *held_sites.begin() & site_bits : 0) |
         (static_cast<std::uint64_t>(fill) << 4U) | static_cast<std::uint64_t>(kind);
}

std::uint64_t seed_value(std::string_view flag, std::string_view text) {
  const auto seed = parse_site_id(text);
  if (!seed || kind_in(*seed) >= names_of(PerturbationKind{}).size() ||
      fill_in(*seed) > static_cast<std::uint64_t>(Fill::large)) {
    refuse_value(flag, "the 16 hexadecimal digits that cufault printed for a finding", text);
  }
  return *seed;
}

Perturbation perturbation_for(std::uint64_t seed, const std::set<std::uint64_t>& sites) {
  Perturbation perturbation{static_cast<PerturbationKind>(kind_in(seed)),
                            static_cast<Fill>(fill_in(seed))};
  for (const std::uint64_t site : sites) {
    if (perturbation.kind == PerturbationKind::hold &&
        ((seed & site_bits) == 0 || (seed & site_bits) == (site & site_bits))) {
      perturbation.held_sites.insert(site);
    }
  }
  return perturbation;
}

}  // namespace cufault
