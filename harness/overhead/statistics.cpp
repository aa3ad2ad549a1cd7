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

template <class Compare>
Interval over_all_pairs(const std::vector<double>& samples, const std::vector<double>& baseline,
                        Compare compare) {
  std::vector<double> pairs;
  pairs.reserve(samples.size() * baseline.size());
  for (const double sample : samples) {
    for (const double base : baseline) {
      pairs.push_back(compare(sample, base));
    }
  }
  // From 8 samples on, the normal approximation to the Mann-Whitney statistic is close enough.
  const auto count = static_cast<double>(pairs.size());
  const auto both = static_cast<double>(samples.size() + baseline.size());
  const double rank = (count / 2) - (deviations_to_tail * std::sqrt(count * (both + 1) / 12));
  return by_rank(std::move(pairs), static_cast<std::size_t>(std::max(rank, 1.0)));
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

Interval estimate_difference(const std::vector<double>& samples,
                             const std::vector<double>& baseline) {
  return over_all_pairs(samples, baseline, std::minus<>());
}

Interval estimate_percent(const std::vector<double>& samples, const std::vector<double>& baseline) {
  return over_all_pairs(samples, baseline,
                        [](double sample, double base) { return 100 * (sample - base) / base; });
}

}  // namespace cufault
