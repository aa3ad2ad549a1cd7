#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <cufault/diagnose/explain.hpp>

#include "evidence.hpp"
#include "symptoms.hpp"

// Parsers of the messages that carry details: device asserts, the reports of compute-sanitizer and
// cuda-memcheck, and PyTorch's out-of-memory error. Unlike parse_device_assert(), they accept a
// line that has a prefix, is wrapped, or is interrupted by another process's output.

namespace cufault::explain {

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

/// If `message` starts with PyTorch's out-of-memory figures, explains who holds the memory.
void describe_memory(std::string_view message, LogFinding& finding);

}  // namespace cufault::explain
