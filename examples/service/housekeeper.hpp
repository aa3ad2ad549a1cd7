#pragma once

#include <filesystem>
#include <thread>

#include <cufault/metrics.hpp>
#include <cufault/recovery.hpp>

namespace service {

/// Each second, with or without traffic, lets the breaker probe the GPU and rewrites the metrics.
class Housekeeper {
 public:
  Housekeeper(cufault::recovery::Supervisor& supervisor, const cufault::recovery::Metrics& metrics,
              std::filesystem::path file);

 private:
  void run(const std::stop_token& stop);

  cufault::recovery::Supervisor* supervisor_;
  const cufault::recovery::Metrics* metrics_;
  std::filesystem::path file_;
  std::jthread thread_;
};

}  // namespace service
