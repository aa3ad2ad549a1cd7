#include "read_results.hpp"

#include <algorithm>
#include <set>

#include <cufault/base/text.hpp>
#include <cufault/model/benchmark.hpp>
#include <cufault/model/verdict.hpp>

namespace cufault {
namespace {

/// Empty if nothing reported the mistake.
std::string report_in(const JsonView& observed) {
  std::vector<std::string> parts;
  const JsonView assertion = observed["assertion"];
  const JsonView check = observed["check"];
  if (observed["error"].present()) {
    const std::string condition = assertion["condition"].text_or_empty();
    parts.push_back(observed["error"].text() + (condition.empty() ? "" : " (" + condition + ")"));
  }
  if (observed["status"].present()) {
    parts.push_back(concat("status ", observed["status"].scalar()));
  }
  if (check.present()) {
    parts.push_back(concat("a failed check (", check["claim"].text_or_empty(), ')'));
  }
  // A message may hold an address or a line number, so only its presence is compared.
  if (parts.empty() && observed["exception"].present()) {
    parts.emplace_back("an exception");
  }
  if (observed["finding"].present()) {
    parts.push_back("the tool's " + observed["finding"].text());
  }
  return join(parts, " and ");
}

StoredObservation observation_of(const JsonView& result) {
  const JsonView observed = result["observed"];
  const std::string point = observed["point"].text_or_empty();
  const std::string step = observed["step"].text_or_empty();
  StoredObservation stored{.failure = report_in(observed)};
  stored.detected = !stored.failure.empty();
  if (!stored.detected) {
    const char* const otherwise = step.empty() ? "no error" : "silent damage";
    stored.failure = point == "result" ? "a wrong result" : otherwise;
  }
  if (observed["sticky"].present()) {
    stored.sticky = observed["sticky"].flag();
  }
  const JsonView expected = result["expected"];
  if (expected["earliest"].present() && result["verdict"].text() == "pass") {
    // Timing decides at which step of its window the error is reported.
    stored.place = concat("'", expected["earliest"].text(), "' or later");
  } else if (point == "result" || point == "none") {
    stored.place = step.empty() ? "" : concat("'", step, "'");
  } else {
    stored.place = step.empty() || step == point ? point : concat(point, " '", step, "'");
  }
  return stored;
}

template <class Result, class Read>
std::vector<Result> read_each(const JsonView& list, Read read) {
  std::vector<Result> results;
  std::set<ResultKey> keys;
  for (const JsonView& element : list.elements()) {
    results.push_back(read(element));
    if (!keys.insert(results.back().key).second) {
      element.reject(concat("is a second result of ", title_of(results.back().key)));
    }
  }
  return results;
}

Interval interval_of(const JsonView& result) {
  const double median = result["microseconds"].number();
  const JsonView interval = result["microseconds_interval"];
  const Interval time = interval.present()
                            ? Interval{interval["low"].number(), median, interval["high"].number()}
                            : Interval{median, median, median};
  if (time.low <= 0 || time.low > time.median || time.median > time.high) {
    result.reject("has a time that is not above 0 and within its interval");
  }
  return time;
}

Timing timing_of(const JsonView& result) {
  const std::string mode = result["mode"].text_or_empty();
  const std::string variant = result["variant"].text();
  // A variant that waits for the GPU cannot be captured, so it has no resources.
  const bool may_wait =
      variant != result["baseline"].text_or_empty() && !result["resources"].present();
  return {.key = {result["suite"].text_or_empty(), result["benchmark"].text(),
                  mode.empty() ? variant : concat(mode, '/', variant)},
          .variant = variant,
          .microseconds = interval_of(result),
          .host_bound = mode == name_of(Mode::pipeline) || mode == name_of(Mode::host) ||
                        variant == blocking_variant || may_wait,
          .processes = result["processes"].present() ? result["processes"].integer() : 1};
}

}  // namespace

StoredResults read_cases(const JsonView& record) {
  const JsonView options = record["options"];
  const bool strict = options["strict"].present() && options["strict"].flag();
  return read_each<StoredResult>(record["results"], [&](const JsonView& result) {
    StoredResult stored;
    stored.key = {result["suite"].text(), result["case"].text(), result["detector"].text()};
    stored.verdict = result["verdict"].text();
    const auto known = from_name<Verdict>(stored.verdict);
    stored.failed = !known || is_failure(*known, strict);
    if (result["observed"].present() && !stored.skipped()) {
      stored.observed = observation_of(result);
    }
    stored.reason = result["reason"].text_or_empty();
    return stored;
  });
}

StoredResults read_benchmarks(const JsonView& record) {
  record["benchmarks"].require();
  return read_each<StoredResult>(record["benchmarks"], [](const JsonView& benchmark) {
    StoredResult stored;
    stored.key = {benchmark["suite"].text_or_empty(), benchmark["benchmark"].text()};
    stored.verdict = benchmark["status"].text();
    stored.failed = !stored.skipped() && stored.verdict != name_of(BenchStatus::measured);
    stored.reason = benchmark["reason"].text_or_empty();
    return stored;
  });
}

std::vector<Timing> read_timings(const JsonView& record) {
  auto timings = read_each<Timing>(record["results"], timing_of);
  // The control is the baseline timed again, so it would only repeat each change.
  std::erase_if(timings, [](const Timing& timing) { return timing.variant == control_variant; });
  return timings;
}

}  // namespace cufault
