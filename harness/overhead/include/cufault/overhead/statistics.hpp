#pragma once

#include <vector>

// Timings are skewed and have outliers, so these estimators use ranks and assume no distribution.
// They draw no random numbers. Each needs at least 8 samples from each process.

namespace cufault {

/// An estimate with its 95% confidence interval.
struct Interval {
  double low = 0;
  double median = 0;
  double high = 0;

  bool operator==(const Interval&) const = default;
};

using SamplesByProcess = std::vector<std::vector<double>>;

/// Fewer processes say too little about the noise between them. With this many, the interval runs
/// from the fastest process to the slowest, and its confidence is 94%.
inline constexpr int min_processes_for_interval = 5;

/// The median, between the order statistics that the sign test gives.
Interval estimate_median(std::vector<double> samples);

/// The time in a typical process. The samples of one process share its core, its address layout and
/// its moment, so each process counts as one observation: its median. The estimate is the median of
/// their pairwise means (Hodges-Lehmann), between the bounds that Wilcoxon's test gives. For a
/// single process, it is estimate_median().
Interval estimate_time(const SamplesByProcess& samples);

/// How much larger `samples` are than `baseline`: the median of all differences between a sample
/// and a baseline sample of the same process, between the bounds that the stratified Mann-Whitney
/// test gives. Whatever slows a whole process cancels out.
Interval estimate_difference(const SamplesByProcess& samples, const SamplesByProcess& baseline);

/// The same, in percent of the baseline. Every sample is above 0.
Interval estimate_percent(const SamplesByProcess& samples, const SamplesByProcess& baseline);

}  // namespace cufault
