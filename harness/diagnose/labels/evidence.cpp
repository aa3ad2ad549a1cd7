// Finds the mistakes that show in one file's shape or type.

#include <algorithm>
#include <cmath>
#include <utility>

#include <cufault/base/text.hpp>

#include "causes.hpp"

namespace cufault::labels {
namespace {

using Shape = std::vector<std::uint64_t>;

/// Lists, as in JSON, have a shape if there is a value for each class in each sample.
Shape shape_of(const Reading& reading, std::int64_t classes) {
  if (reading.source.array) {
    return reading.source.array->shape;
  }
  const Format format = reading.source.format;
  const auto length = static_cast<std::uint64_t>(classes);
  const bool has_lists =
      format == Format::json || format == Format::parquet || format == Format::arrow;
  return has_lists && length > 1 && reading.rows * length == reading.tally.counts().total()
             ? Shape{reading.rows, length}
             : Shape{};
}

/// The axis, last or after the batch's, along which the numbers come to 1 on average.
std::optional<std::size_t> axis_that_sums_to_one(double sum, const Shape& shape,
                                                 const Counts& counts, std::int64_t classes) {
  const auto elements = static_cast<double>(counts.total());
  const double tolerance = counts.fractions > 0 ? 0.01 * sum : 0;
  for (const std::size_t axis : {shape.size() - 1, std::size_t{1}}) {
    const std::uint64_t length = shape[axis];
    // A mask may have only 0 and 1 too, so the length must fit, or the shape be far from square.
    const bool fits = std::cmp_equal(length, classes) ||
                      (classes > 2 && shape.size() == 2 && shape.front() >= 4 * length);
    if (length > 1 && fits &&
        std::abs((elements / static_cast<double>(length)) - sum) <= tolerance) {
      return axis;
    }
  }
  return std::nullopt;
}

/// Detects one-hot, multi-hot or probability vectors, whose 0 and 1 would pass as class numbers.
std::optional<Cause> vector_cause(const Reading& reading, std::int64_t classes) {
  constexpr std::string_view name = "labels/multi_hot_targets";
  const Counts& counts = reading.tally.counts();
  const double sum = reading.tally.sum_if_probabilities().value_or(0);
  const Format format = reading.source.format;
  if (sum == 0 || format == Format::png || format == Format::yolo) {
    return std::nullopt;
  }
  const bool has_fractions = counts.fractions > 0;
  const Shape shape = shape_of(reading, classes);
  if (const auto axis =
          shape.size() > 1 ? axis_that_sums_to_one(sum, shape, counts, classes) : std::nullopt) {
    return Cause{
        has_fractions ? CauseKind::probabilities : CauseKind::one_hot,
        concat("Axis ", *axis, " holds ", has_fractions ? "probabilities" : "one-hot vectors",
               " of ", shape[*axis], " classes, not class numbers."),
        concat("For a loss that takes class numbers, save array.argmax(axis=", *axis, ")."), name};
  }
  if (counts.fractions * 10 > counts.total()) {
    return Cause{CauseKind::probabilities,
                 "The numbers are from 0 to 1, as probabilities or scaled pixels are.",
                 "Threshold them, or undo the scaling; or use a loss that takes probabilities.",
                 name};
  }
  if (!has_fractions && shape.size() == 2 && classes > 1 && std::cmp_equal(shape.back(), classes)) {
    return Cause{
        CauseKind::multi_hot, "Each row has a 0 or 1 for each class, not one class number.",
        "Where a sample may have several classes, use binary cross-entropy on each.", name};
  }
  return std::nullopt;
}

/// Labels that reach the maximum of a type too small for the classes have probably overflowed.
bool has_overflowed(const Tally& tally, const ArraySource& array, std::int64_t classes) {
  if (array.dtype == "bool" || classes - 1 <= array.largest_exact) {
    return false;
  }
  const auto negatives = std::distance(tally.outside().begin(), tally.outside().lower_bound(0));
  return tally.range().value_or(Range{}).max >= array.largest_exact ||
         (negatives > 1 && !array.dtype.starts_with("float"));
}

}  // namespace

Evidence evidence_of(const Reading& reading, const Options& options) {
  const std::optional<ArraySource>& array = reading.source.array;
  Evidence evidence{.array = array,
                    .class_list = reading.class_list,
                    .has_axes = array && array->shape.size() > 1,
                    .has_yolo = reading.source.format == Format::yolo,
                    .is_coco = reading.source.format == Format::coco,
                    .dropped_zero = reading.dropped_zero};
  if (auto cause = vector_cause(reading, options.classes)) {
    evidence.vector_causes.push_back(std::move(*cause));
  } else if (array && has_overflowed(reading.tally, *array, options.classes)) {
    evidence.overflowed = array;
  }
  return evidence;
}

void Evidence::merge(const Evidence& other) {
  if (!array) {
    array = other.array;
  }
  if (!overflowed) {
    overflowed = other.overflowed;
  }
  if (other.class_list && (!class_list || other.class_list->count > class_list->count)) {
    class_list = other.class_list;
  }
  for (const Cause& cause : other.vector_causes) {
    if (std::ranges::count(vector_causes, cause.kind, &Cause::kind) == 0) {
      vector_causes.push_back(cause);
    }
  }
  has_axes = has_axes || other.has_axes;
  has_yolo = has_yolo || other.has_yolo;
  is_coco = is_coco || other.is_coco;
  dropped_zero = dropped_zero || other.dropped_zero;
}

}  // namespace cufault::labels
