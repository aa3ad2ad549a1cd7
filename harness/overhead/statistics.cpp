#include <algorithm>
#include <cmath>
#include <functional>

#include <cufault/overhead/statistics.hpp>

namespace cufault {
namespace {

constexpr double each_tail = 0.025;
constexpr double deviations_to_tail = 1.959964;

/// The median, and the values that are `rank` from each end, counted from 1.
Interval by_rank(std::vector<double> values, std::size_t rank) {
  std::ranges::sort(values);
  const std::size_t size = values.size();
  return {.low = values.at(rank - 1),
          .median = (values[(size - 1) / 2] + values[size / 2]) / 2,
          .high = values.at(size - rank)};
}

/// The interval of a rank test whose statistic counts `values` and has that variance. The normal
/// approximation is close enough at these sizes.
Interval by_rank_test(std::vector<double> values, double variance) {
  const double rank =
      (static_cast<double>(values.size()) / 2) - (deviations_to_tail * std::sqrt(variance));
  return by_rank(std::move(values), static_cast<std::size_t>(std::max(rank, 1.0)));
}

template <class Compare>
Interval over_all_pairs(const SamplesByProcess& samples, const SamplesByProcess& baseline,
                        Compare compare) {
  std::vector<double> pairs;
  double variance = 0;
  for (std::size_t process = 0; process < samples.size(); ++process) {
    const std::vector<double>& bases = baseline.at(process);
    for (const double sample : samples[process]) {
      for (const double base : bases) {
        pairs.push_back(compare(sample, base));
      }
    }
    const std::size_t count = samples[process].size();
    variance += static_cast<double>(count * bases.size() * (count + bases.size() + 1)) / 12;
  }
  return by_rank_test(std::move(pairs), variance);
}

}  // namespace

Interval estimate_median(std::vector<double> samples) {
  const auto size = static_cast<double>(samples.size());
  // The chances that exactly `rank`, and that at most `rank`, of the samples are below the median.
  // The first is a logarithm, because from 1,075 samples on it would start at 0 and stay there.
  double log_exactly = -size;
  double at_most = std::exp2(log_exactly);
  double rank = 0;
  while (at_most <= each_tail) {
    log_exactly += std::log2((size - rank) / (rank + 1));
    at_most += std::exp2(log_exactly);
    ++rank;
  }
  return by_rank(std::move(samples), static_cast<std::size_t>(std::max(rank, 1.0)));
}

Interval estimate_time(const SamplesByProcess& samples) {
  if (samples.size() == 1) {
    return estimate_median(samples.front());
  }
  std::vector<double> medians;
  std::vector<double> means;
  for (const std::vector<double>& process : samples) {
    medians.push_back(estimate_median(process).median);
    for (const double median : medians) {
      means.push_back((median + medians.back()) / 2);
    }
  }
  const auto count = static_cast<double>(samples.size());
  return by_rank_test(std::move(means), count * (count + 1) * ((2 * count) + 1) / 24);
}

Interval estimate_difference(const SamplesByProcess& samples, const SamplesByProcess& baseline) {
  return over_all_pairs(samples, baseline, std::minus<>());
}

Interval estimate_percent(const SamplesByProcess& samples, const SamplesByProcess& baseline) {
  return over_all_pairs(samples, baseline,
                        [](double sample, double base) { return 100 * (sample - base) / base; });
}

}  // namespace cufault
