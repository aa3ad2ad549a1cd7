#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include <cufault/recovery/reporter.hpp>

namespace prometheus {
class Collectable;
}

namespace cufault::recovery {

/// Prometheus metrics of the events that a Reporter publishes from now on. It is thread-safe.
class Metrics {
 public:
  /// Every series gets `labels`. Throws std::invalid_argument for a name that Prometheus refuses,
  /// or that a series has already.
  explicit Metrics(Reporter& reporter, const std::map<std::string, std::string>& labels = {});

  /// In the text format, for an HTTP handler of your own.
  [[nodiscard]] std::string text() const;

  /// Replaces the file atomically, for the node exporter's textfile collector. Throws
  /// std::system_error, also if the file holds anything but metrics.
  void write(const std::filesystem::path& file) const;

  /// For prometheus-cpp's Exposer or Gateway. It must not outlive the Reporter.
  [[nodiscard]] std::shared_ptr<prometheus::Collectable> collectable() const;

 private:
  class Series;

  std::shared_ptr<Series> series_;
};

}  // namespace cufault::recovery
