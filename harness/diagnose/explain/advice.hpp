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

// Parsers of the messages that carry details. Unlike parse_device_assert(), they accept a line that
// has a prefix, is wrapped, or is interrupted by another process's output.

/// Reads a mention of "] Assertion". The detail is the condition without filler, in `scratch`. If
/// nothing is left of the condition, the report is of the bare error code.
std::optional<Report> read_assertion(const Mentions& mentions, const Mention& mention,
                                     std::string& scratch);

/// Whether `copy` is the assert `original`, with other output mixed into its condition.
bool is_torn_copy(const Occurrence& copy, const Occurrence& original);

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

/// Reads a mention of the kernel's "SXid (", or of the fabric manager's words.
std::optional<Report> read_sxid(const Mentions& mentions, const Mention& mention);

void describe_sxid(const Occurrence& occurrence, LogFinding& finding);

/// If `message` starts with PyTorch's out-of-memory figures, explains who holds the memory.
void describe_memory(std::string_view message, LogFinding& finding);

}  // namespace cufault::explain
