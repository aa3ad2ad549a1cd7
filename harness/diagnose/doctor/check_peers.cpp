#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/doctor_facts.hpp>

#include "checks.hpp"

namespace cufault::doctor {
namespace {

/// The GPUs to which the GPU `from` has that kind of access, as "1, 2".
std::string peers_with(std::optional<bool> access, std::size_t from, const Facts& facts) {
  std::vector<std::string> others;
  for (const PeerAccess& peer : facts.driver.peers) {
    if (peer.from == from && peer.possible == access) {
      others.push_back(concat(peer.to));
    }
  }
  return join(others, ", ");
}

}  // namespace

Checks check_peers(const Facts& facts) {
  const std::size_t count = facts.driver.gpus.size();
  if (count == 0) {
    return {{Status::unknown, "not_listed", "CUDA lists no GPU"}};
  }
  if (count == 1) {
    return {{Status::ok, "one_gpu", "there is one GPU, so no pair"}};
  }
  Checks checks;
  for (std::size_t from = 0; from < count; ++from) {
    if (const std::string refused = peers_with(false, from, facts); !refused.empty()) {
      const std::string reached = peers_with(true, from, facts);
      checks.push_back({Status::note, "no_access",
                        concat("GPU ", from, " has no peer access to ", refused,
                               reached.empty() ? "" : ", but has access to ", reached)});
    }
    if (const std::string others = peers_with(std::nullopt, from, facts); !others.empty()) {
      checks.push_back(
          {Status::incomplete, "not_said",
           concat("the driver does not say if GPU ", from, " has access to ", others)});
    }
  }
  if (checks.empty()) {
    checks.push_back(
        {Status::ok, "all", concat("each of the ", count, " GPUs has peer access to every other")});
  }
  return checks;
}

}  // namespace cufault::doctor
