#pragma once

#include <vector>

// Timings are skewed and have outliers, so these go by rank and assume no distribution. They draw
// no random numbers. Each needs at least 8 samples on each side.

namespace cufault {

/// An estimate with its 95% confidence interval.
struct Interval {
  double low = 0;
  double median = 0;
  double high = 0;

  bool operator==(const Interval&) const = default;
};

/// The median, between the order statistics that the sign test gives.
Interval estimate_median(std::vector<double> samples);

/// How much larger `samples` are than `baseline`: the median of all the differences between one of
/// each (Hodges and Lehmann), between the bounds that the Mann-Whitney test gives.
Interval estimate_difference(const std::vector<double>& samples,
                             const std::vector<double>& baseline);

/// The same, in percent of the baseline. Every sample is above 0.
Interval estimate_percent(const std::vector<double>& samples, const std::vector<double>& baseline);

}  // namespace cufault
