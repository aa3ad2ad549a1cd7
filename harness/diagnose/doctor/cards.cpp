#include "cards.hpp"

#include <algorithm>
#include <array>

namespace cufault::doctor {

std::vector<NvmlCard> reachable_cards(const Facts& facts) {
  std::vector<NvmlCard> cards = facts.nvml.cards;
  std::erase_if(cards, [](const NvmlCard& card) { return card.status != nvml_status::success; });
  return cards;
}

bool is_nvml_failure(int status) {
  constexpr std::array harmless{nvml_status::success, nvml_status::no_permission,
                                nvml_status::blocked_by_system, nvml_status::not_supported,
                                nvml_status::function_not_found};
  return std::ranges::count(harmless, status) == 0;
}

}  // namespace cufault::doctor
