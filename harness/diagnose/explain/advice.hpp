#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <cufault/diagnose/explain.hpp>

#include "evidence.hpp"

// What cufault knows of the messages of libraries, device asserts, compute-sanitizer and its own
// fence.

namespace cufault::explain {

struct Advice {
  std::string_view title{};
  std::string_view cause{};
  std::string_view remedy{};
  std::string_view cases{};  ///< Separated by spaces.
};

/// Replaces those parts of `finding` that the advice has.
void apply(const Advice& advice, LogFinding& finding);

/// Which earlier failures can cause a symptom as a follow-on error.
enum class CausedBy { nothing, lost_context, lost_context_or_memory, any_error, other_symptom };

/// What a library or a tool prints in place of a CUDA error's name or message.
struct Symptom {
  std::string phrase{};
  int code = 0;  ///< The CUDA error, if certain. `advice` then overrides that code's.
  Advice advice{};
  CausedBy caused_by = CausedBy::nothing;
  std::string status{};  ///< The library's own name for the status.
};

std::span<const Symptom> symptoms();

/// The index that represents every spelling of `status`, which must be in symptoms().
int first_symptom_with(std::string_view status);

/// An index of symptoms(). cuBLAS's numbers, unlike cuDNN's, are the same in every version.
std::optional<int> symptom_for_cublas_status(int number);

// Parsers of the messages that carry details. Unlike parse_device_assert(), they accept a line that
// has a prefix, is wrapped, or is interrupted by another process's output.

/// Parses what follows "thread: [", and returns the condition without filler, stored in `scratch`.
/// The condition is empty if it was cut off. Returns nothing if the line is not an assert.
std::optional<std::string_view> condition_of_assert(std::string_view after, std::string& scratch);

/// Adds the assert's source location, and what its condition means.
void describe_assert(const Occurrence& occurrence, LogFinding& finding);

struct SanitizerHeadline {
  std::string_view phrase;
  int code;  ///< The error that the bug causes without the sanitizer, or 0.
  Advice advice{};
};

std::span<const SanitizerHeadline> sanitizer_headlines();

/// Parses what follows a headline's phrase, and returns the report's location, as
/// "fill(float*)+0x70 in fill.cu:12". Empty if there is none.
std::string_view location_in_report(std::string_view after);

/// The CUDA error that the reported bug causes, or 0.
int code_of_report(const Occurrence& occurrence);

void describe_report(const Occurrence& occurrence, LogFinding& finding);

/// Starts each headline of `cufault fence`.
inline constexpr std::string_view fence_prefix = "cufault: ";

/// Parses what follows the phrase of a fault with this code, or of a write to a redzone if it is 0.
/// Returns what tells one bug from another, stored in `scratch`, or nothing if it is no finding.
std::optional<std::string_view> subject_of_fence_report(int code, std::string_view after,
                                                        std::string& scratch);

void describe_fence_report(const Occurrence& occurrence, LogFinding& finding);

/// If `message` starts with PyTorch's out-of-memory figures, explains who holds the memory.
void describe_memory(std::string_view message, LogFinding& finding);

}  // namespace cufault::explain
