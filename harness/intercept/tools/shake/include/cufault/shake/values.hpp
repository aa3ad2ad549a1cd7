#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/trace/non_finite.hpp>

// Tells rounding from an error, by the bytes that runs have kept.

namespace cufault {

struct ValuesKey {
  std::uint64_t site = 0;
  std::uint32_t occurrence = 0;
  std::uint32_t offset = 0;

  auto operator<=>(const ValuesKey&) const = default;
};

ValuesKey key_of(const Trace& trace, const TraceEntry& entry);

/// Each key has bytes from each process.
using Values = std::map<ValuesKey, std::vector<std::string>>;

Values read_values(const std::filesystem::path& folder);

/// From the smallest to the largest.
enum class Deviation {
  none,
  rounding,     ///< What adding floats in another order gives.
  permutation,  ///< The same words, as in a list that threads append to.
  gross,
};

constexpr bool is_harmless(Deviation deviation) {
  return deviation == Deviation::rounding || deviation == Deviation::permutation;
}

/// If the type is not known, any that fits will do.
Deviation deviation_between(std::string_view one, std::string_view other, DeclaredType type);

/// The largest among the processes. None unless both runs have the key.
Deviation deviation_between(const Values& one, const Values& other, const ValuesKey& key,
                            DeclaredType type = {});

/// The first key at which a run strays far beyond how the references differ from each other, as any
/// float type that they could have. With `only_non_finite`, no finite value does.
std::optional<ValuesKey> find_outlier(const Values& run, std::span<const Values> references,
                                      bool only_non_finite);

}  // namespace cufault
