#pragma once

#include <algorithm>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/labels.hpp>

#include "fuzz.hpp"

namespace cufault::fuzz {

/// What must hold of any file that `labels` does not refuse.
inline void check_labels(std::string_view bytes, const labels::Options& options) {
  const MemoryFile input(bytes);
  const auto check = unless_refused<CommandError>(labels::check_labels,
                                                  std::vector{input.path().string()}, options);
  if (!check) {
    return;
  }
  const labels::FileCheck& file = check->files.front();
  const labels::Counts& counts = file.counts;
  CUFAULT_INVARIANT(check->exit_code != exit_code::ok || (counts.valid > 0 && counts.bad() == 0));
  CUFAULT_INVARIANT((file.exit_code == exit_code::finding) == !check->causes.empty());
  CUFAULT_INVARIANT(file.bad_labels.empty() == (counts.bad() == 0));
  CUFAULT_INVARIANT(file.bad_labels.size() <= std::min(counts.bad(), labels::max_examples));

  const std::string text = labels::labels_text(*check);
  CUFAULT_INVARIANT(printable(text) == text);
  CUFAULT_INVARIANT(!labels::labels_json(*check).empty());
}

}  // namespace cufault::fuzz
