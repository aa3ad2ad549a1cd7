#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/labels.hpp>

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

struct NameUse {
  std::uint64_t count = 0;
  BadLabel first{};
};

using Names = std::map<std::string, NameUse, std::less<>>;

/// Counts labels, in memory that grows with the classes and not with the labels.
class Tally {
 public:
  explicit Tally(const Options& options);

  /// False if the label is neither a class nor ignored.
  bool add(const Label& label, std::uint64_t times = 1) {
    const auto index = static_cast<std::uint64_t>(label.whole);
    if (label.kind == Label::Kind::whole && index < each_class_.size() &&
        label.whole != ignore_index_) {
      each_class_[index] += times;
      counts_.valid += times;
      return true;
    }
    return add_unusual(label, times);
  }

  /// A name is valid until reject_name(). False if there are far too many to count another.
  bool add_name(std::string_view name, std::uint64_t position);
  void reject_name(const std::string& name);

  /// Whether a bad label at this position is among the first max_examples so far.
  [[nodiscard]] bool is_among_first(std::uint64_t position) const {
    return bad_labels_.size() < max_examples || position < bad_labels_.back().position;
  }
  void record(BadLabel bad_label);

  /// Completes the positions that have been recorded.
  void locate(const std::function<void(BadLabel&)>& complete);

  /// Adds the labels of a later file, with at most `examples` of its bad ones.
  void merge(const Tally& other, std::size_t examples = max_examples);

  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] const std::vector<BadLabel>& bad_labels() const { return bad_labels_; }
  [[nodiscard]] const Names& names() const { return names_; }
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
  bool add_unusual(const Label& label, std::uint64_t times);
  bool add_whole(std::int64_t value, std::uint64_t times);
  void count_outside(std::int64_t value, std::uint64_t times);
  [[nodiscard]] bool has_room_for_a_name() const;

  std::int64_t classes_;
  std::optional<std::int64_t> ignore_index_;
  Counts counts_;
  std::vector<std::uint64_t> each_class_;  ///< It grows as needed, since most files are small.
  std::map<std::int64_t, std::uint64_t> outside_;
  std::optional<Range> uncounted_range_;  ///< Covers the integers outside each_class_.
  Names names_;
  double sum_of_fractions_ = 0;
  bool fractions_within_one_ = true;
  std::vector<BadLabel> bad_labels_;
};

}  // namespace cufault::labels
