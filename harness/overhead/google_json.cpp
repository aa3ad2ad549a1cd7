// A record of benchmarks in the JSON of Google Benchmark, for the tools that read it.

#include <array>
#include <cmath>
#include <numeric>

#include <cufault/base/text.hpp>
#include <cufault/overhead/bench.hpp>
#include <cufault/record/json_writing.hpp>
#include <cufault/record/timestamp.hpp>
#include <cufault/record/version.hpp>
#include <cufault/system/host.hpp>

namespace cufault {
namespace {

using Values = std::vector<double>;

double mean_of(const Values& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double median_of(const Values& values) { return estimate_median(values).median; }

double deviation_of(const Values& values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
  }
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double variation_of(const Values& values) { return deviation_of(values) / mean_of(values); }

struct Aggregate {
  const char* name;
  const char* unit;
  double (*of)(const Values&);
};

constexpr std::array aggregates{
    Aggregate{"mean", "time", mean_of}, Aggregate{"median", "time", median_of},
    Aggregate{"stddev", "time", deviation_of}, Aggregate{"cv", "percentage", variation_of}};

/// The U test takes repetitions to be independent. The samples of one process are not, where
/// processes differ, so there each process is one repetition.
Values repetitions_of(const SamplesByProcess& samples) {
  if (samples.size() == 1) {
    return samples.front();
  }
  Values medians(samples.size());
  std::ranges::transform(samples, medians.begin(), median_of);
  return medians;
}

/// `of` reduces the times, and their rates, to the row's one value of each.
void add_values(Json& row, const BenchmarkResult& benchmark, const Values& microseconds,
                double (*of)(const Values&)) {
  // No CPU time is measured, and compare.py needs one above 0 for its geometric mean.
  row.update({{"iterations", microseconds.size()},
              {"real_time", of(microseconds)},
              {"cpu_time", of(microseconds)},
              {"time_unit", "us"}});
  const auto add_rate = [&](const char* name, std::uint64_t amount) {
    Values rates(microseconds.size());
    std::ranges::transform(microseconds, rates.begin(),
                           [&](double time) { return static_cast<double>(amount) * 1e6 / time; });
    if (amount != 0) {
      row[name] = of(rates);
    }
  };
  add_rate("bytes_per_second", benchmark.bytes);
  add_rate("flops", benchmark.operations);
}

void add_rows(Json& rows, const std::string& name, std::size_t family,
              const BenchmarkResult& benchmark, const Values& repetitions) {
  const Json shared{
      {"name", name},     {"family_index", family},  {"per_family_instance_index", 0},
      {"run_name", name}, {"run_type", "iteration"}, {"repetitions", repetitions.size()},
      {"threads", 1}};
  for (std::size_t index = 0; index < repetitions.size(); ++index) {
    Json& row = rows.emplace_back(shared);
    row["repetition_index"] = index;
    add_values(row, benchmark, {repetitions[index]}, mean_of);
  }
  if (repetitions.size() == 1) {
    return;
  }
  for (const Aggregate& aggregate : aggregates) {
    Json& row = rows.emplace_back(shared);
    row.update({{"name", concat(name, '_', aggregate.name)},
                {"run_type", "aggregate"},
                {"aggregate_name", aggregate.name},
                {"aggregate_unit", aggregate.unit}});
    add_values(row, benchmark, repetitions, aggregate.of);
  }
}

/// Google Benchmark's own members, and then custom ones, whose values are always text.
Json context_json(const BenchRecord& record, GoogleRows rows) {
  std::vector<std::string> not_measured;
  for (const BenchmarkResult& each : record.results) {
    if (each.status != BenchStatus::measured) {
      not_measured.push_back(concat(each.suite, '/', each.name, " (", name_of(each.status), ')'));
    }
  }
  return {{"date", utc_timestamp(record.started)},
          {"host_name", record.machine.host},
          {"executable", "cufault bench"},
          {"num_cpus", usable_cores()},
          {"caches", Json::array()},
          {"json_schema_version", 1},
          {"gpu", record.gpu.facts.name},
          {"driver", record.machine.driver.value_or("")},
          {"cufault_version", version()},
          {"cufault_format", google_format(rows)},
          {"cufault_exit_code", concat(record.conclusion.exit_code)},
          {"cufault_measured", concat(tally(record).measured, " of ", record.planned)},
          {"cufault_not_measured", join(not_measured, ", ")}};
}

}  // namespace

std::string google_json(const BenchRecord& record, GoogleRows rows) {
  // A failed benchmark gets no row. Google's row for an error has the time 0, which its readers
  // take for a speed-up.
  Json all = Json::array();
  std::size_t family = 0;
  for (const BenchmarkResult& benchmark : record.results) {
    for (const auto& [mode, variants] : benchmark.comparisons) {
      for (const VariantResult& result : variants) {
        add_rows(
            all,
            concat(benchmark.suite, '/', benchmark.name, '/', name_of(mode), '/', result.variant),
            family++, benchmark,
            rows == GoogleRows::medians ? Values{result.microseconds.median}
                                        : repetitions_of(result.samples));
      }
    }
  }
  return dump({{"context", context_json(record, rows)}, {"benchmarks", all}});
}

}  // namespace cufault
