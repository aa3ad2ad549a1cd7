#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <cufault/diagnose/labels.hpp>

#include "label.hpp"

namespace cufault::labels {

/// Counts the labels of one file, in memory that does not grow with the file.
class Tally {
 public:
  explicit Tally(const Options& options);

  /// False if the label is neither a class nor ignored.
  bool add(const Label& label) {
    const auto index = static_cast<std::uint64_t>(label.whole);
    if (label.kind == Label::Kind::whole && index < each_class_.size() &&
        label.whole != ignore_index_) {
      ++each_class_[index];
      ++counts_.valid;
      return true;
    }
    return add_unusual(label);
  }

  /// Whether a bad label at this position is among the first max_examples so far.
  [[nodiscard]] bool is_among_first(std::uint64_t position) const {
    return bad_labels_.size() < max_examples || position < bad_labels_.back().position;
  }
  void record(BadLabel bad_label);

  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] const std::vector<BadLabel>& bad_labels() const { return bad_labels_; }
  [[nodiscard]] std::optional<Range> range() const;
  [[nodiscard]] std::optional<ClassUsage> class_usage() const;

  /// How often a whole number occurs, if it was counted; else 0.
  [[nodiscard]] std::uint64_t count_of(std::int64_t value) const;
  [[nodiscard]] std::int64_t classes_used() const;

  /// The counts of the values that are out of range, or of the first few thousand that were met.
  [[nodiscard]] const std::map<std::int64_t, std::uint64_t>& outside() const { return outside_; }

  /// The sum of the numbers, if all of them are from 0 to 1.
  [[nodiscard]] std::optional<double> sum_if_all_within_one() const;

 private:
  bool add_unusual(const Label& label);
  bool add_uncounted(std::int64_t value);

  std::int64_t classes_;
  std::optional<std::int64_t> ignore_index_;
  Counts counts_;
  std::vector<std::uint64_t> each_class_;
  std::map<std::int64_t, std::uint64_t> outside_;
  std::optional<Range> uncounted_range_;  ///< Covers the integers outside each_class_.
  double sum_of_fractions_ = 0;
  bool fractions_within_one_ = true;
  std::vector<BadLabel> bad_labels_;
};

/// The likely mistakes behind a file's labels. There is at least one if any label is bad.
std::vector<Cause> likely_causes(const Tally& tally, const Source& source, const Options& options);

}  // namespace cufault::labels
