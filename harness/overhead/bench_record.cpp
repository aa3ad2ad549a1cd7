#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/overhead/bench_record.hpp>

namespace cufault {
namespace {

VariantResult compare(const Series& series, const Series& baseline) {
  const std::vector<double> samples = microseconds_of(series);
  VariantResult result{series.variant, estimate_median(samples), {}, {}, series.resources};
  if (&series != &baseline) {
    result.overhead_percent = estimate_percent(samples, microseconds_of(baseline));
    result.overhead_microseconds = estimate_difference(samples, microseconds_of(baseline));
  }
  return result;
}

}  // namespace

std::vector<double> microseconds_of(const Series& series) {
  std::vector<double> samples(series.nanoseconds.size());
  std::ranges::transform(series.nanoseconds, samples.begin(),
                         [](std::int64_t sample) { return static_cast<double>(sample) / 1000; });
  return samples;
}

BenchmarkResult summarise(const std::string& suite, const BenchmarkInfo& info,
                          const Measurement& measured) {
  BenchmarkResult result{suite,          info.name, measured.status, measured.reason,
                         measured.bytes, {},        info.variants};
  if (measured.status != BenchStatus::measured) {
    return result;
  }
  std::vector<std::string> variants = info.variants;
  variants.emplace(variants.begin() + 1, control_variant);
  for (const Mode mode : info.modes) {
    Comparison& comparison = result.comparisons.emplace_back(Comparison{.mode = mode});
    const Series* baseline = nullptr;
    for (const std::string& variant : variants) {
      const auto series = std::ranges::find_if(measured.series, [&](const Series& each) {
        return each.variant == variant && each.mode == mode;
      });
      if (series == measured.series.end()) {
        return {suite, info.name, BenchStatus::error,
                concat("the suite gave no ", name_of(mode), " samples of '", variant, "'")};
      }
      baseline = baseline == nullptr ? &*series : baseline;
      comparison.variants.push_back(compare(*series, *baseline));
    }
  }
  return result;
}

std::optional<double> gigabytes_per_second(std::uint64_t bytes, const Interval& microseconds) {
  return bytes == 0 ? std::nullopt
                    : std::optional(static_cast<double>(bytes) / microseconds.median / 1000);
}

BenchTally tally(const BenchRecord& record) {
  const auto count = [&](BenchStatus status) {
    return static_cast<std::size_t>(
        std::ranges::count(record.results, status, &BenchmarkResult::status));
  };
  const std::size_t measured = count(BenchStatus::measured);
  const std::size_t skipped = count(BenchStatus::skip);
  return {measured, record.results.size() - measured - skipped, skipped};
}

}  // namespace cufault
