#include "tally.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <iterator>
#include <stdexcept>
#include <tuple>
#include <utility>

#include <cufault/base/text.hpp>

#include "fields.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_values_outside = 4096;
constexpr std::size_t max_names = std::size_t{1} << 18U;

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
    : classes_(options.classes), ignore_index_(options.ignore_index) {}

void Tally::count_outside(std::int64_t value, std::uint64_t times) {
  if (outside_.size() < max_values_outside || outside_.contains(value)) {
    outside_[value] += times;
  }
}

bool Tally::add_whole(std::int64_t value, std::uint64_t times) {
  if (value == ignore_index_) {
    counts_.ignored += times;
    return true;
  }
  const bool is_valid = value >= 0 && value < classes_;
  (is_valid ? counts_.valid : counts_.out_of_range) += times;
  if (is_valid && value < max_counted_classes) {
    const auto index = static_cast<std::size_t>(value);
    each_class_.resize(std::min(std::bit_ceil(index + 1), static_cast<std::size_t>(classes_)));
    each_class_[index] += times;
    return true;
  }
  widen(uncounted_range_, value);
  if (!is_valid) {
    count_outside(value, times);
  }
  return is_valid;
}

bool Tally::add_unusual(const Label& label, std::uint64_t times) {
  switch (label.kind) {
    case Label::Kind::whole: return add_whole(label.whole, times);
    case Label::Kind::fraction:
      counts_.fractions += times;
      sum_of_fractions_ += label.fraction * static_cast<double>(times);
      fractions_within_one_ = fractions_within_one_ && label.fraction >= 0 && label.fraction <= 1;
      break;
    case Label::Kind::missing: counts_.missing += times; break;
    case Label::Kind::huge:
    case Label::Kind::text: counts_.other += times; break;
  }
  return false;
}

bool Tally::has_room_for_a_name() const {
  if (names_.size() == max_names && std::cmp_greater_equal(classes_, max_names)) {
    throw std::runtime_error(concat("there are more different names than the limit of ", max_names,
                                    "; check the numbers that training maps them to"));
  }
  return names_.size() <
         std::min(max_names, static_cast<std::size_t>(classes_) + max_values_outside);
}

bool Tally::add_name(std::string_view name, std::uint64_t position) {
  auto found = names_.find(name);
  if (found == names_.end()) {
    if (!has_room_for_a_name()) {
      ++counts_.out_of_range;
      return false;
    }
    found = names_.emplace(name, NameUse{.first = {position, in_quotes(name)}}).first;
  }
  ++found->second.count;
  ++counts_.valid;
  return true;
}

void Tally::reject_name(const std::string& name) {
  const NameUse& use = names_.at(name);
  counts_.valid -= use.count;
  counts_.out_of_range += use.count;
  record(use.first);
}

void Tally::locate(const std::function<void(BadLabel&)>& complete) {
  std::ranges::for_each(bad_labels_, complete);
  for (auto& [name, use] : names_) {
    complete(use.first);
  }
}

void Tally::merge(const Tally& other, std::size_t examples) {
  for (const auto member : {&Counts::valid, &Counts::ignored, &Counts::out_of_range,
                            &Counts::fractions, &Counts::missing, &Counts::other}) {
    counts_.*member += other.counts_.*member;
  }
  each_class_.resize(std::max(each_class_.size(), other.each_class_.size()));
  std::ranges::transform(other.each_class_, each_class_, each_class_.begin(), std::plus{});
  for (const auto& [value, count] : other.outside_) {
    count_outside(value, count);
  }
  if (other.uncounted_range_) {
    widen(uncounted_range_, other.uncounted_range_->min);
    widen(uncounted_range_, other.uncounted_range_->max);
  }
  for (const auto& [name, use] : other.names_) {
    if (const auto found = names_.find(name); found != names_.end()) {
      found->second.count += use.count;
    } else if (has_room_for_a_name()) {
      names_.emplace(name, use);
    } else {
      counts_.valid -= use.count;
      counts_.out_of_range += use.count;
    }
  }
  sum_of_fractions_ += other.sum_of_fractions_;
  fractions_within_one_ = fractions_within_one_ && other.fractions_within_one_;
  const std::size_t taken =
      std::min({examples, other.bad_labels_.size(), max_examples - bad_labels_.size()});
  std::copy_n(other.bad_labels_.begin(), taken, std::back_inserter(bad_labels_));
}

void Tally::record(BadLabel bad_label) {
  const auto place = std::ranges::find_if(bad_labels_, [&](const BadLabel& each) {
    return std::tie(each.file, each.position) > std::tie(bad_label.file, bad_label.position);
  });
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
  if (classes_ > max_counted_classes || counts_.valid == 0 || !names_.empty()) {
    return std::nullopt;
  }
  const auto classes = static_cast<std::size_t>(classes_);
  ClassUsage use{.present = std::vector<bool>(classes)};
  if (classes_ <= max_listed_classes) {
    use.counts = each_class_;
    use.counts.resize(classes);
  }
  for (std::size_t number = 0; number < classes; ++number) {
    const ValueCount each{static_cast<std::int64_t>(number),
                          number < each_class_.size() ? each_class_[number] : 0};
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
