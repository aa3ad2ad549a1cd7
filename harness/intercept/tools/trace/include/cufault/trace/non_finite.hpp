#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>
#include <cufault/intercept/tool_finding.hpp>
#include <cufault/trace/trace.hpp>

namespace cufault {

enum class FloatType { f16, bf16, f32, f64 };

constexpr auto names_of(FloatType /*tag*/) {
  return std::to_array<std::string_view>({"f16", "bf16", "f32", "f64"});
}

/// What a kernel's signature says of the buffer that a parameter points to.
struct DeclaredType {
  bool is_known = false;
  std::optional<FloatType> type{};  ///< Nothing for integers.
};

DeclaredType declared_type(const TraceSite& site, const TraceEntry& entry);

/// The value of --nan.
struct NanSearch {
  /// Of the buffers whose type neither the kernel's signature nor its name gives.
  std::optional<FloatType> assumed{};
  /// Whether a buffer that cannot be read without `assumed` leaves a doubt.
  bool needs_every_type = true;
};

inline constexpr const char* nan_help =
    "Find the first launch that makes NaN or infinity: auto, or f16, bf16, f32 or f64 for buffers "
    "whose kernels do not tell their type";

/// "auto" or a type. Throws a CommandError.
NanSearch nan_value(std::string_view flag, std::string_view text);
std::vector<std::string> nan_choices();
std::string nan_text(const NanSearch& search);

struct NonFiniteValues {
  /// The first launch at each site that turned finite buffers into NaN or infinity, of the kind
  /// "non_finite".
  std::vector<ToolFinding> findings{};
  /// Set if a buffer may hold some, depending on a type that nothing gives.
  std::optional<std::string> doubt{};
};

/// The trace must have been made with inspections.
NonFiniteValues find_non_finite(const Trace& trace, const NanSearch& search);

}  // namespace cufault
