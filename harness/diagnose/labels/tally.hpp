#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/labels.hpp>
#include <cufault/system/input_file.hpp>

namespace cufault::labels {

/// The value that was read where a class number should be.
struct Label {
  enum class Kind { whole, fraction, missing, huge, text };

  Kind kind = Kind::whole;
  std::int64_t whole = 0;
  double fraction = 0;
};

template <class Real>
Label label_of_real(Real value) {
  if (std::isnan(value)) {
    return {.kind = Label::Kind::missing};
  }
  constexpr auto limit = static_cast<Real>(0x1p63);
  if (value < -limit || value >= limit) {
    return {.kind = Label::Kind::huge};
  }
  const auto whole = static_cast<std::int64_t>(value);
  if (static_cast<Real>(whole) != value) {
    return {.kind = Label::Kind::fraction, .fraction = static_cast<double>(value)};
  }
  return {.whole = whole};
}

/// The start of a user's text, in quotes, for a message.
std::string in_quotes(std::string_view text);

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
  [[nodiscard]] std::optional<double> sum_if_probabilities() const;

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

// Each reader adds a file's labels to a tally. It throws std::runtime_error, with a cause that does
// not name the file, rather than guess or leave a label out.

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct ReadResult {
  Source source{};
  std::uint64_t rows = 0;
  std::vector<Warning> warnings{};
};

ReadResult read_array(InputFile& file, Tally& tally);
ReadResult read_table(InputFile& file, const std::optional<std::string>& column, Tally& tally);

}  // namespace cufault::labels
