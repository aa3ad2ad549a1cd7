#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <cufault/base/names.hpp>

// The values that a shell's Tab may put after a flag, or in place of an argument.

namespace cufault::cli {

struct Offer {
  std::string word;
  std::string meaning{};
};

using Offers = std::vector<Offer>;

/// By the long name of a flag, or the name of an argument.
using OffersByOption = std::map<std::string, std::function<Offers()>>;

Offers offer_words(const std::vector<std::string>& words);

template <NamedEnum Enum>
Offers offer_names() {
  return offer_words(all_names<Enum>());
}

inline Offers offer_nothing() { return {}; }

// These ask cufault's own suites, which needs no GPU.
Offers offer_cases();
Offers offer_benchmarks();
Offers offer_variants();

}  // namespace cufault::cli
