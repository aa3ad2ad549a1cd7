#include "offers.hpp"

#include <set>

#include <cufault/machine/suites.hpp>
#include <cufault/overhead/bench.hpp>

namespace cufault::cli {
namespace {

std::vector<ListedBenchmark> own_benchmarks() {
  return find_benchmarks({.suites = locate_suites({}, "benchmarks")}, stop_on_interrupt());
}

}  // namespace

Offers offer_words(const std::vector<std::string>& words) {
  Offers offers;
  for (const std::string& word : words) {
    offers.push_back({word});
  }
  return offers;
}

Offers offer_cases() {
  Offers offers;
  for (const ListedCase& each : find_cases(locate_suites({}), {}, stop_on_interrupt())) {
    offers.push_back({each.info.name, each.info.mistake});
  }
  return offers;
}

Offers offer_benchmarks() {
  Offers offers;
  for (const ListedBenchmark& each : own_benchmarks()) {
    offers.push_back({each.info.name});
  }
  return offers;
}

Offers offer_variants() {
  std::set<std::string> names;
  for (const ListedBenchmark& each : own_benchmarks()) {
    names.insert(each.info.variants.begin(), each.info.variants.end());
  }
  return offer_words({names.begin(), names.end()});
}

}  // namespace cufault::cli
