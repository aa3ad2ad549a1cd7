#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <fstream>
#include <mutex>
#include <stdexcept>
#include <system_error>
#include <utility>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/error_table.hpp>
#include <cufault/metrics.hpp>
#include <cufault/system/output_file.hpp>

namespace cufault::recovery {
namespace {

using Labels = std::map<std::string, std::string>;
using CounterFamily = prometheus::Family<prometheus::Counter>;
using GaugeFamily = prometheus::Family<prometheus::Gauge>;

Labels without_our_names(const Labels& labels) {
  for (const char* const name : {"class", "code", "kind", "le", "outcome", "tier"}) {
    if (labels.contains(name)) {
      throw std::invalid_argument(concat("cufault::metrics: the label '", name, "' is taken"));
    }
  }
  return labels;
}

template <NamedEnum Enum>
Labels label(const char* name, Enum value) {
  return {{name, std::string(name_of(value))}};
}

void raise_to(prometheus::Counter& counter, std::uint64_t total) {
  counter.Increment(static_cast<double>(total) - counter.Value());
}

}  // namespace

class Metrics::Series final : public prometheus::Collectable {
 public:
  Series(Reporter& reporter, const Labels& labels)
      : counters_(&reporter.counters()), labels_(without_our_names(labels)) {
    // increase() misses the first rise of a series that did not exist before.
    for (const ErrorFacts& facts : error_table()) {
      if (classify_error(facts.code) != ErrorClass::mistake) {
        errors_of(facts.code);
      }
    }
    for (const Tier tier : all_values<Tier>()) {
      recoveries_->Add(label("tier", tier));
      recovery_times_of(tier);
    }
    for (const EventKind kind : all_values<EventKind>()) {
      events_->Add(label("kind", kind));
    }
    subscription_ = reporter.subscribe([this](const Event& event) { count(event); });
  }

  std::vector<prometheus::MetricFamily> Collect() const override {
    const std::scoped_lock lock(collecting_);
    raise_to(calls_->Add({}), counters_->calls);
    raise_to(failed_deliveries_->Add({}), counters_->failed_deliveries);
    for (const Outcome outcome : all_values<Outcome>()) {
      raise_to(batches_->Add(label("outcome", outcome)),
               counters_->batches.at(static_cast<std::size_t>(outcome)));
    }
    ready_workers_->Add({}).Set(counters_->ready_workers);
    wanted_workers_->Add({}).Set(counters_->wanted_workers);
    breaker_open_->Add({}).Set(counters_->open_breakers);
    return registry_.Collect();
  }

 private:
  void count(const Event& event) {
    events_->Add(label("kind", event.kind)).Increment();
    if (event.kind == EventKind::error && event.failure) {
      errors_of(event.failure->code).Increment();
    }
    if (event.kind == EventKind::recovered && event.tier && event.duration) {
      recoveries_->Add(label("tier", *event.tier)).Increment();
      recovery_times_of(*event.tier).Observe(event.duration->count());
    }
  }

  prometheus::Counter& errors_of(int code) {
    return errors_->Add(
        {{"code", error_name(code)}, {"class", std::string(name_of(classify_error(code)))}});
  }

  prometheus::Histogram& recovery_times_of(Tier tier) {
    const prometheus::Histogram::BucketBoundaries seconds{0.001, 0.003, 0.01, 0.03, 0.1, 0.3,
                                                          1,     3,     10,   30,   100};
    return recovery_times_->Add(label("tier", tier), seconds);
  }

  template <class Builder>
  auto family(Builder builder, const std::string& name, const char* help)
      -> decltype(&builder.Register(std::declval<prometheus::Registry&>())) {
    return &builder.Name("cufault_" + name).Help(help).Labels(labels_).Register(registry_);
  }

  const Counters* counters_;
  Labels labels_;
  prometheus::Registry registry_;
  mutable std::mutex collecting_;

  CounterFamily* calls_ = family(prometheus::BuildCounter(), "calls_total", "Checked CUDA calls.");
  CounterFamily* errors_ =
      family(prometheus::BuildCounter(), "errors_total", "CUDA errors, by code and class.");
  CounterFamily* batches_ =
      family(prometheus::BuildCounter(), "batches_total", "Batches, by outcome.");
  CounterFamily* recoveries_ =
      family(prometheus::BuildCounter(), "recoveries_total",
             "Batches answered after a failure, by the highest tier used.");
  CounterFamily* events_ = family(prometheus::BuildCounter(), "events_total", "Events, by kind.");
  CounterFamily* failed_deliveries_ = family(prometheus::BuildCounter(), "failed_deliveries_total",
                                             "Events that a callback or a log did not take.");
  prometheus::Family<prometheus::Histogram>* recovery_times_ =
      family(prometheus::BuildHistogram(), "recovery_seconds",
             "From a batch's first failure to its answer, by the highest tier used.");
  GaugeFamily* ready_workers_ =
      family(prometheus::BuildGauge(), "ready_workers", "Workers that are ready, standbys too.");
  GaugeFamily* wanted_workers_ =
      family(prometheus::BuildGauge(), "wanted_workers", "Workers that should be ready.");
  GaugeFamily* breaker_open_ =
      family(prometheus::BuildGauge(), "breaker_open", "Breakers that keep work from a GPU.");

  Reporter::Subscription subscription_;  // Last, so that it ends first.
};

Metrics::Metrics(Reporter& reporter, const Labels& labels)
    : series_(std::make_shared<Series>(reporter, labels)) {}

std::string Metrics::text() const {
  return prometheus::TextSerializer().Serialize(series_->Collect());
}

void Metrics::write(const std::filesystem::path& file) const {
  const OutputFile output(file);
  std::string line;
  if (output.replaces() && std::getline(std::ifstream(file), line) &&
      !line.starts_with("# HELP ")) {
    throw std::system_error(std::make_error_code(std::errc::file_exists),
                            "cannot replace '" + file.string() + "', which does not hold metrics");
  }
  output.write(text());
}

std::shared_ptr<prometheus::Collectable> Metrics::collectable() const { return series_; }

}  // namespace cufault::recovery
