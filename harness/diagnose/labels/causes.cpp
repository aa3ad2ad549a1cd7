#include "causes.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include <cufault/base/text.hpp>

namespace cufault::labels {
namespace {

using Values = std::vector<ValueCount>;

constexpr std::int64_t white = 255;
constexpr std::int64_t pytorch_ignore_index = -100;
constexpr std::size_t max_strays = 3;
constexpr std::string_view one_logit_hint =
    "if it is one logit for binary cross-entropy, check with --classes 2";

std::uint64_t labels_in(std::span<const ValueCount> values) {
  return std::transform_reduce(values.begin(), values.end(), std::uint64_t{0}, std::plus{},
                               [](const ValueCount& each) { return each.count; });
}

/// Explains the bad values a group at a time, since a data set may have more than one mistake.
class Diagnosis {
 public:
  Diagnosis(const Tally& tally, const Evidence& evidence, const Options& options)
      : tally_(&tally),
        evidence_(&evidence),
        array_(evidence.array ? &*evidence.array : nullptr),
        classes_(options.classes),
        ignore_index_(options.ignore_index),
        range_(tally.range().value_or(Range{})),
        missing_(tally.counts().missing),
        causes_(evidence.vector_causes) {
    for (const auto& [value, count] : tally.outside()) {
      if (is_cast_nan(value) && tally.outside().size() < 4) {
        missing_ += count;
      } else {
        (value < 0 ? below_ : above_).push_back({value, count});
      }
    }
  }

  std::vector<Cause> causes() && {
    if (causes_.empty() || !tally_->sum_if_probabilities()) {
      explain_narrow_type();
      explain_above();
      explain_below();
      explain_fractions();
    } else {
      above_.clear();
    }
    explain_missing();
    explain_strays();
    return std::move(causes_);
  }

 private:
  /// What x86 makes of a NaN that is cast to an integer.
  static bool is_cast_nan(std::int64_t value) {
    return value == std::numeric_limits<std::int64_t>::min() ||
           value == std::numeric_limits<std::int32_t>::min();
  }

  void add(CauseKind kind, std::string description, std::string remedy, std::string_view name) {
    causes_.push_back({kind, std::move(description), std::move(remedy), name});
  }

  [[nodiscard]] bool has_axes() const { return evidence_->has_axes; }
  [[nodiscard]] bool occurs(std::int64_t value) const { return tally_->count_of(value) > 0; }

  /// A class that the data set declares exists, even if no sample has it.
  [[nodiscard]] bool has_class_zero() const {
    const auto& list = evidence_->class_list;
    return occurs(0) || (evidence_->is_coco && list && list->ids.min == 0);
  }

  /// Whether the values are under a tenth as common as the average class.
  [[nodiscard]] bool are_rare(std::span<const ValueCount> values) const {
    const auto used = static_cast<std::uint64_t>(std::max<std::int64_t>(tally_->classes_used(), 1));
    return labels_in(values) * 10 < tally_->counts().valid / used * values.size();
  }

  void explain_narrow_type() {
    if (!evidence_->overflowed) {
      return;
    }
    const ArraySource& array = *evidence_->overflowed;
    const bool rounds = array.dtype.starts_with("float");
    const bool went_negative = !rounds && below_.size() > 1;
    add(CauseKind::narrow_type,
        concat(array.dtype, " is exact only up to ", array.largest_exact, ", so higher classes ",
               rounds ? "are rounded." : "have wrapped around."),
        "Make the labels again from their source, as int32 or int64.",
        rounds ? "labels/rounded_by_half_precision" : "labels/stored_in_a_byte");
    if (went_negative) {
      below_.clear();
    }
    if (rounds) {
      std::erase_if(above_, [&](const ValueCount& each) { return each.value == classes_; });
    }
  }

  void add_not_ignored(std::int64_t value, std::string_view meaning) {
    std::string remedy = concat("Give the loss ignore_index=", value,
                                ", and this check --ignore-index ", value, ".");
    if (ignore_index_) {
      remedy = concat("The loss ignores only ", *ignore_index_,
                      ": use one label for all that it should ignore.");
    } else if (value == pytorch_ignore_index) {
      remedy =
          "PyTorch's cross-entropy ignores it by default; if your loss does, pass --ignore-index "
          "-100.";
    }
    add(CauseKind::not_ignored, concat(value, " ", meaning, ", but is not ignored."), remedy,
        "labels/wrong_ignore_index");
  }

  /// How many out-of-range values continue the classes without a gap.
  [[nodiscard]] std::size_t run_above() const {
    std::size_t length = 0;
    while (length < above_.size() && std::cmp_equal(above_[length].value - classes_, length)) {
      ++length;
    }
    return length;
  }

  /// Whether the values look like grey levels: several, or a tenth of the non-zero labels.
  [[nodiscard]] bool are_grey_levels(std::span<const ValueCount> values) const {
    const Counts& counts = tally_->counts();
    const std::uint64_t foreground = counts.total() - counts.ignored - tally_->count_of(0);
    return values.size() > max_strays || labels_in(values) * 10 >= foreground;
  }

  void add_mask_pixels(std::string remedy) {
    add(CauseKind::mask_pixels, "The values are a mask's pixels, up to 255 for white, not classes.",
        std::move(remedy), "labels/mask_pixels_as_classes");
  }

  /// `between` are the values below 255 that do not continue the classes.
  void explain_white(std::span<const ValueCount> between) {
    if (are_grey_levels(between)) {
      if (has_axes()) {
        add_mask_pixels(
            "Map each pixel value to a class when the mask is loaded; save masks without loss, and "
            "resize them by nearest neighbour.");
        above_.clear();
      }
      return;
    }
    if (classes_ <= 2 && run_above() == 0 && tally_->counts().valid == tally_->count_of(0)) {
      add_mask_pixels(concat(
          "Map 255 to 1 when the mask is loaded",
          classes_ == 1 ? concat(". Then give the last layer 2 outputs; or, ", one_logit_hint) : "",
          "."));
    } else {
      add_not_ignored(white, "marks the borders and unlabelled pixels of masks");
    }
    above_.pop_back();
  }

  /// Explains and removes the highest value if it is a white pixel, or -1 in an unsigned type.
  void explain_marker() {
    const std::size_t run = run_above();
    if (run == above_.size()) {
      return;
    }
    const std::int64_t highest = above_.back().value;
    if (highest == white) {
      explain_white(std::span(above_).subspan(run, above_.size() - run - 1));
    } else if (array_ != nullptr && array_->dtype.starts_with("uint") &&
               highest == array_->largest_exact && above_.size() == run + 1) {
      add_not_ignored(highest, concat("is what a padding of -1 becomes in ", array_->dtype));
      above_.pop_back();
    }
  }

  void add_too_few_classes(std::int64_t highest) {
    const auto needed = static_cast<std::uint64_t>(highest) + 1;
    const std::uint64_t zeros = tally_->count_of(0);
    std::string remedy = concat("Give the last layer ", needed, " outputs");
    if (!has_class_zero() && occurs(1) && ignore_index_ != 0 && !evidence_->class_list) {
      remedy += concat("; or ", highest, ", and subtract 1, if no file of the data set has a 0");
    } else if (classes_ == 1 && highest == 1) {
      remedy += concat("; or, ", one_logit_hint);
    } else if (highest == classes_ && zeros > 0 && zeros * 10 <= tally_->count_of(classes_)) {
      remedy += concat(". But class 0 has only ", count_of(zeros, "label"),
                       ", so first check that it is a class, and not a mistake among labels that "
                       "count from 1");
    }
    add(CauseKind::too_few_classes,
        concat("The labels go on to ", highest,
               ", so the data set has more classes than the model's ", classes_, "."),
        remedy + ".", "labels/head_narrower_than_data_set");
  }

  void add_one_based() {
    const std::string wider = concat("give the last layer ", classes_ + 1, " outputs");
    std::string evidence = "none is 0";
    std::string remedy = "Subtract 1 when the data set is loaded";
    if (ignore_index_ == 0) {
      evidence = "0 is the ignored label";
      remedy += concat(", and ignore -1 in place of 0; or ", wider);
    } else if (ignore_index_ && tally_->counts().ignored > 0) {
      remedy += concat(", but not from the ignored ", *ignore_index_);
    } else if (!below_.empty()) {
      remedy += ", but not from a negative label";
    }
    if (evidence_->is_coco) {
      remedy += concat(
          ". But if the model keeps 0 for the background, as torchvision's detectors "
          "do, leave the labels and ",
          wider);
    } else if (evidence_->dropped_zero) {
      remedy += concat(
          ". But if the 0 on the first line is a label and no header, leave the "
          "labels and ",
          wider);
    } else if (ignore_index_ != 0) {
      remedy += ". Do so only if no other file of the data set has a 0";
    }
    add(CauseKind::one_based,
        concat("The labels count from 1: ", evidence, ", and they reach ", classes_, "."),
        remedy + ".", "labels/one_based");
  }

  void add_not_renumbered(std::int64_t distinct) {
    add(CauseKind::not_renumbered,
        concat("The ", distinct,
               " different labels would fit, but are not numbered from 0 without gaps."),
        concat("Renumber the classes from 0, with one mapping for every file.",
               evidence_->is_coco ? " A model that keeps 0 for the background, as torchvision's "
                                    "detectors do, needs them from 1, and an output more."
                                  : ""),
        "labels/subset_not_renumbered");
  }

  /// A list of the classes settles what the counts can only suggest, unless it has no such label.
  bool explain_by_class_list() {
    const auto& list = evidence_->class_list;
    if (!list || above_.front().value > list->ids.max) {
      return false;
    }
    if (list->count > classes_) {
      add_too_few_classes(list->ids.max);
      causes_.back().description =
          concat("The data set lists ", list->count, " classes, which is more than the model's ",
                 classes_, ".");
    } else if (list->ids.min == 1 && list->ids.max == classes_ && !occurs(0)) {
      add_one_based();
    } else {
      add_not_renumbered(list->count);
    }
    std::erase_if(above_, [&](const ValueCount& each) { return each.value <= list->ids.max; });
    return true;
  }

  /// A label that is 0 anywhere rules it out, since subtracting 1 would make that -1.
  [[nodiscard]] bool may_count_from_one() const { return !has_class_zero() && occurs(1); }

  void explain_above() {
    explain_marker();
    if (above_.empty() || explain_by_class_list()) {
      return;
    }
    const std::size_t run = run_above();
    const std::span beyond = std::span(above_).subspan(run);
    const std::int64_t distinct = tally_->classes_used() + std::ssize(above_);
    const bool has_more_than_strays =
        beyond.size() > max_strays && labels_in(beyond) * 100 > tally_->counts().total();
    const bool is_renumbering_enough = above_.size() > 1 || !are_rare(above_);
    std::size_t explained = above_.size();
    if (run == 1 && may_count_from_one() && !has_more_than_strays &&
        (beyond.empty() || distinct != classes_)) {
      add_one_based();
      explained = run;
    } else if (is_renumbering_enough && distinct > 1 &&
               (distinct == classes_ || (distinct < classes_ && tally_->counts().valid == 0))) {
      add_not_renumbered(distinct);
    } else if (has_more_than_strays) {
      add_too_few_classes(range_.max);
    } else if (run > 1 || (run == 1 && !are_rare(std::span(above_).first(1)))) {
      // Only some values are counted, so the run may continue past them.
      add_too_few_classes(beyond.empty() && has_uncounted() ? range_.max : above_[run - 1].value);
      explained = run;
    } else {
      explained = 0;
    }
    above_.erase(above_.begin(), above_.begin() + static_cast<std::ptrdiff_t>(explained));
  }

  [[nodiscard]] bool has_uncounted() const { return !occurs(range_.max); }

  void explain_below() {
    if (below_.size() != 1) {
      return;
    }
    const std::int64_t value = below_.front().value;
    if (value == -1 && classes_ <= 2 && occurs(1) && !occurs(0)) {
      add(CauseKind::plus_and_minus_one, "The two classes are -1 and +1, as for an SVM.",
          "Map the classes to 0 and 1.", "labels/negative_class");
    } else if (value == -1 && classes_ > 2 && range_.max == classes_ - 2 &&
               tally_->classes_used() == classes_ - 1 && !are_rare(below_)) {
      add(CauseKind::shifted_down,
          concat("The labels run from -1 to ", range_.max,
                 ", as if 1 was subtracted once too often."),
          "Do not subtract 1 from labels that count from 0.", "labels/negative_class");
    } else if (value == -1 || value == pytorch_ignore_index ||
               (below_.front().count > 1 && !are_rare(below_))) {
      add_not_ignored(value, "looks like the label of padding or of unlabelled samples");
    } else {
      return;
    }
    below_.clear();
  }

  void explain_fractions() {
    if (tally_->counts().fractions == 0 ||
        std::ranges::count(causes_, CauseKind::probabilities, &Cause::kind) > 0) {
      return;
    }
    add(CauseKind::fractions,
        "Some labels are not whole, and a cast would silently make classes of them.",
        has_axes() ? "Resize masks by nearest neighbour, and do not normalise them."
                   : "Check that these are the labels, and were not averaged or scaled.",
        has_axes() ? "labels/mask_pixels_as_classes" : "labels/stray_label");
  }

  void explain_missing() {
    if (missing_ > 0) {
      add(CauseKind::missing_values,
          "Some labels are missing. They load as NaN, which a cast turns into 0 or a huge negative "
          "number.",
          "Drop those samples, or give them the label that the loss ignores.",
          "labels/stray_label");
    }
  }

  void explain_strays() {
    std::vector<std::string> strays;
    for (const Values* const values : {&below_, &above_}) {
      for (const ValueCount& each : *values) {
        strays.push_back(std::to_string(each.value));
      }
    }
    if (tally_->counts().other > 0) {
      strays.emplace_back(array_ != nullptr ? "infinite or huge numbers" : "text or huge numbers");
    }
    if (!strays.empty()) {
      add(CauseKind::stray_value,
          concat("Stray values, such as a placeholder or a typo, are among the labels: ",
                 first_few(strays), "."),
          "Fix or drop those samples.", "labels/stray_label");
    }
  }

  const Tally* tally_;
  const Evidence* evidence_;
  const ArraySource* array_;  ///< Null if no file is an array.
  std::int64_t classes_;
  std::optional<std::int64_t> ignore_index_;
  Range range_;
  std::uint64_t missing_;
  Values below_;  ///< Negative, ascending, and not explained yet.
  Values above_;  ///< Too large, ascending, and not explained yet.
  std::vector<Cause> causes_;
};

}  // namespace

std::vector<Cause> likely_causes(const Tally& tally, const Evidence& evidence,
                                 const Options& options) {
  return Diagnosis(tally, evidence, options).causes();
}

}  // namespace cufault::labels
