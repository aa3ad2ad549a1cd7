#include "evidence.hpp"

namespace cufault::explain {

Sighting* Evidence::count(const Identity& identity) {
  const auto& [sign, value, detail] = identity;
  auto found = indices_.find(std::tuple(sign, value, detail));
  if (found == indices_.end()) {
    if (!detail.empty() && details_ == max_details) {
      ++left_out_;
      return nullptr;
    }
    details_ += detail.empty() ? 0U : 1U;
    found = indices_.emplace(std::tuple(sign, value, std::string(detail)), sightings_.size()).first;
    sightings_.push_back({.sign = sign, .value = value, .detail = std::string(detail)});
  }
  Sighting& sighting = sightings_[found->second];
  ++sighting.count;
  return &sighting;
}

}  // namespace cufault::explain
