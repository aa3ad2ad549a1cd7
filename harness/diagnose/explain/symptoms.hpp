#pragma once

#include <span>
#include <string>
#include <string_view>

#include <cufault/diagnose/explain.hpp>

// What libraries and tools print in place of a CUDA error's name or message.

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

}  // namespace cufault::explain
