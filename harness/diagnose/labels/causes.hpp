#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "readers.hpp"
#include "tally.hpp"

// Finds the likely mistakes behind a data set's labels.

namespace cufault::labels {

/// What the files say of their labels, beside the counts.
struct Evidence {
  std::optional<ArraySource> array{};       ///< The first.
  std::optional<ArraySource> overflowed{};  ///< One whose type is too narrow for its labels.
  std::optional<ClassList> class_list{};    ///< The longest.
  std::vector<Cause> vector_causes{};       ///< One of each kind.
  bool has_axes = false;
  bool has_yolo = false;
  bool is_coco = false;
  bool dropped_zero = false;

  /// Whether a file is wrong, even if each of its labels is in range.
  [[nodiscard]] bool shows_a_mistake() const { return overflowed || !vector_causes.empty(); }

  void merge(const Evidence& other);
};

Evidence evidence_of(const Reading& reading, const Options& options);

/// There is at least one cause if any label is bad, apart from names.
std::vector<Cause> likely_causes(const Tally& tally, const Evidence& evidence,
                                 const Options& options);

struct NameVerdict {
  std::vector<std::string> rejected{};  ///< The names that are too many: misspelt ones, then rare.
  std::vector<Cause> causes{};
  std::vector<Warning> warnings{};
};

NameVerdict judge_class_names(const Tally& tally, std::int64_t classes);

}  // namespace cufault::labels
