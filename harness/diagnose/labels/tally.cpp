#include "tally.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include <cufault/base/text.hpp>

namespace cufault::labels {
namespace {

constexpr std::size_t max_values_outside = 4096;

void widen(std::optional<Range>& range, std::int64_t value) {
  const Range before = range.value_or(Range{value, value});
  range = Range{std::min(before.min, value), std::max(before.max, value)};
}

}  // namespace

void ClassSet::add(std::size_t number) {
  if (++count <= max_examples) {
    first.push_back(static_cast<std::int64_t>(number));
  }
}

Tally::Tally(const Options& options)
    : classes_(options.classes),
      ignore_index_(options.ignore_index),
      each_class_(static_cast<std::size_t>(std::min(options.classes, max_counted_classes))) {}

bool Tally::add_uncounted(std::int64_t value) {
  if (value == ignore_index_) {
    ++counts_.ignored;
    return true;
  }
  widen(uncounted_range_, value);
  if (value >= 0 && value < classes_) {
    ++counts_.valid;
    return true;
  }
  ++counts_.out_of_range;
  if (outside_.size() < max_values_outside || outside_.contains(value)) {
    ++outside_[value];
  }
  return false;
}

bool Tally::add_unusual(const Label& label) {
  switch (label.kind) {
    case Label::Kind::whole: return add_uncounted(label.whole);
    case Label::Kind::fraction:
      ++counts_.fractions;
      sum_of_fractions_ += label.fraction;
      fractions_within_one_ = fractions_within_one_ && label.fraction >= 0 && label.fraction <= 1;
      break;
    case Label::Kind::missing: ++counts_.missing; break;
    case Label::Kind::huge:
    case Label::Kind::text: ++counts_.other; break;
  }
  return false;
}

void Tally::record(BadLabel bad_label) {
  const auto place =
      std::ranges::upper_bound(bad_labels_, bad_label.position, {}, &BadLabel::position);
  bad_labels_.insert(place, std::move(bad_label));
  bad_labels_.resize(std::min(bad_labels_.size(), max_examples));
}

std::optional<Range> Tally::range() const {
  std::optional<Range> range = uncounted_range_;
  for (std::size_t number = 0; number < each_class_.size(); ++number) {
    if (each_class_[number] > 0) {
      widen(range, static_cast<std::int64_t>(number));
    }
  }
  return range;
}

std::optional<ClassUsage> Tally::class_usage() const {
  if (classes_ > max_counted_classes || counts_.valid == 0) {
    return std::nullopt;
  }
  ClassUsage use{.present = std::vector<bool>(each_class_.size())};
  if (classes_ <= max_listed_classes) {
    use.counts = each_class_;
  }
  for (std::size_t number = 0; number < each_class_.size(); ++number) {
    const ValueCount each{static_cast<std::int64_t>(number), each_class_[number]};
    if (each.count > 0) {
      use.present[number] = true;
      use.rarest = use.used == 0 || each.count < use.rarest.count ? each : use.rarest;
      use.commonest = each.count > use.commonest.count ? each : use.commonest;
      ++use.used;
    } else if (each.value != ignore_index_) {
      use.absent.add(number);
    }
  }
  return use;
}

std::uint64_t Tally::count_of(std::int64_t value) const {
  if (value >= 0 && value < std::ssize(each_class_)) {
    return each_class_[static_cast<std::size_t>(value)];
  }
  const auto found = outside_.find(value);
  return found == outside_.end() ? 0 : found->second;
}

std::int64_t Tally::classes_used() const {
  return std::ssize(each_class_) - std::ranges::count(each_class_, 0U);
}

std::optional<double> Tally::sum_if_probabilities() const {
  const Range whole = range().value_or(Range{});
  if (whole.min < 0 || whole.max > 1 || !fractions_within_one_) {
    return std::nullopt;
  }
  return sum_of_fractions_ + static_cast<double>(count_of(1));
}

}  // namespace cufault::labels
