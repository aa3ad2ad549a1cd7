// What WatchedStream::run() adds to a healthy call, on the host. It prints a JSON record, and exits
// with 1 unless the default level is within the budget.

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <cufault/core.hpp>
#include <cufault/overhead/statistics.hpp>
#include <cufault/recovery.hpp>
#include <cufault/system/nvml.hpp>

namespace {

using cufault::recovery::Level;
using cufault::recovery::WatchedStream;
using Json = nlohmann::ordered_json;

constexpr double budget_nanoseconds = 100;
constexpr int rounds = 3000;
constexpr int calls_in_a_burst = 100;  // Few enough that the queue never fills.

__global__ void nothing() {}

/// Nanoseconds per call.
template <class Call>
double time_a_burst(cudaStream_t stream, const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int count = 0; count < calls_in_a_burst; ++count) {
    call();
  }
  const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
  cufault::check(cudaGetLastError());
  cufault::check(cudaStreamSynchronize(stream));
  return taken.count() / calls_in_a_burst;
}

/// The variants take turns in random order, and each is compared with the bare call of its own
/// round.
template <class Call>
Json compare(const char* name, cufault::recovery::Monitor& monitor, WatchedStream& watched,
             const Call& call) {
  const auto bare = [&] { return time_a_burst(watched.get(), call); };
  const auto at = [&](Level level) {
    return [&, level] {
      monitor.set_level(level);
      return time_a_burst(watched.get(), [&] { watched.run("an operation's name", call); });
    };
  };
  std::vector<std::pair<std::string, std::function<double()>>> variants{
      {"bare", bare},
      {"control", bare},
      {"off", at(Level::off)},
      {"launch", at(Level::launch)},
      {"sync", at(Level::sync)}};

  std::map<std::string, std::vector<double>> samples;
  std::mt19937 random(std::random_device{}());
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(variants, random);
    for (const auto& [variant, time] : variants) {
      samples[variant].push_back(time());
    }
  }

  Json more;
  for (const std::string variant : {"control", "off", "launch", "sync"}) {
    std::ranges::transform(samples[variant], samples["bare"], samples[variant].begin(),
                           std::minus<>());
    const cufault::Interval cost = cufault::estimate_median(samples[variant]);
    more[variant] = {{"low", cost.low}, {"median", cost.median}, {"high", cost.high}};
  }
  return {{"call", name},
          {"bare_nanoseconds", cufault::estimate_median(samples["bare"]).median},
          {"more_nanoseconds", more}};
}

bool is_within_budget(const Json& result) {
  return result.at("more_nanoseconds").at("launch").at("high").get<double>() <= budget_nanoseconds;
}

}  // namespace

int main() try {
  cufault::recovery::Reporter reporter;
  cufault::recovery::Monitor monitor(reporter);
  const cufault::Stream stream;
  WatchedStream watched(monitor, stream.get());
  cudaDeviceProp device{};
  cufault::check(cudaGetDeviceProperties(&device, 0));

  unsigned flags = 0;
  const std::vector<Json> results{compare("cudaStreamGetFlags", monitor, watched,
                                          [&] { return cudaStreamGetFlags(stream.get(), &flags); }),
                                  compare("an empty kernel's launch", monitor, watched,
                                          [&] { nothing<<<1, 1, 0, stream.get()>>>(); })};
  const bool fits = std::ranges::all_of(results, is_within_budget);
  const Json record{{"format", "cufault-checked-call"},
                    {"version", 1},
                    {"gpu", std::string(device.name)},
                    {"driver", cufault::nvidia_driver_version().value_or("unknown")},
                    {"rounds", rounds},
                    {"results", results},
                    {"budget_nanoseconds", budget_nanoseconds},
                    {"within_budget", fits}};
  std::cout << record.dump(1) << '\n';
  return fits ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
