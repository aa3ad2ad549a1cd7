#pragma once

#include <string>
#include <vector>

// The phrases that are looked for in a log, and the role of each.

namespace cufault::explain {

enum class Role {
  // These report an error. The phrase's value is the error code, unless noted otherwise.
  name,
  message,
  common_message,  ///< Not only CUDA's, as "invalid argument": CUDA must be named nearby.
  plain_words,     ///< So common that it must follow a prefix or a call.
  symptom,         ///< The value is an index of symptom_phrases().
  assertion,
  sanitizer_report,  ///< The value is an index of sanitizer_headlines().
  fence_report,      ///< The value is 0 for a write to a redzone.
  xid_line,
  xid_message,  ///< The value is the Xid.
  sxid_line,
  sxid_message,  ///< The value is 1 if it is fatal.
  // These report an error if a number follows.
  error_prefix,  ///< As "CUDA error".
  weak_prefix,   ///< As "code" or "returned": CUDA must be named before it.
  xid_word,
  cublas_prefix,
  // These say whose error it is.
  call,  ///< As "cudaMalloc" or "cuInit".
  cuda_word,
  gpu_word,
  source_file,
  thread_index,  ///< As in a device assert's line.
  disclaimer,    ///< What follows is not a CUDA error, as after "HIP error".
  retraction,    ///< What precedes is not an error.
  // These say when it happened, and on which rank.
  boot,
  rank_progress,
  // These change the advice, or only hide a shorter phrase.
  hint,  ///< The value is a Hint.
  nothing,
};

enum class Hint { launches_block, errors_come_late, device_side_assertions };

inline constexpr const char* xid_line_opening = "NVRM: Xid (";
inline constexpr const char* sxid_line_opening = "SXid (PCI:";

struct Phrase {
  std::string text;
  Role role;
  int value = 0;
};

const std::vector<Phrase>& vocabulary();

}  // namespace cufault::explain
