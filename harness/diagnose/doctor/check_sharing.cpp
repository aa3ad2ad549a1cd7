// How the GPUs are shared: the topics mig and mps.

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/doctor_facts.hpp>

#include "cards.hpp"
#include "checks.hpp"

namespace cufault::doctor {
namespace {

/// Returns nothing if MIG is off and stays off after a reset.
std::optional<Check> describe_mig(const NvmlCard& card) {
  const std::string gpu = "the GPU at " + card.pci;
  if (!card.mig) {
    return Check{Status::unknown, "not_said", "NVML does not give the mode of " + gpu};
  }
  if (card.mig_after_reset != card.mig) {
    return Check{Status::note, "pending",
                 concat(*card.mig ? "on" : "off", " for ", gpu, ", until its next reset")};
  }
  if (!*card.mig) {
    return std::nullopt;
  }
  if (card.mig_instances == 0) {
    return Check{.status = Status::problem,
                 .kind = "no_instance",
                 .text = concat("on for ", gpu, ", with no instance that this process may use"),
                 .commands = {shell_command({"nvidia-smi", "mig", "-lgip", "-i", card.pci})}};
  }
  const std::string instances =
      card.mig_instances
          ? ", with " + count_of(static_cast<std::size_t>(*card.mig_instances), "instance")
          : "";
  return Check{Status::note, "on",
               concat("on for ", gpu, instances, "; CUDA_VISIBLE_DEVICES picks one by its UUID")};
}

}  // namespace

Checks check_mig(const Facts& facts) {
  const std::vector<NvmlCard> cards = reachable_cards(facts);
  if (!facts.driver.gpus.empty() && is_nvml_failure(facts.nvml.status)) {
    return {{Status::incomplete, "nvml_failed",
             concat("NVML fails with error ", facts.nvml.status,
                    ", so neither MIG nor lost GPUs were checked")}};
  }
  if (cards.empty()) {
    return {{Status::unknown, "not_listed", "NVML lists no GPU"}};
  }
  Checks checks;
  for (const NvmlCard& card : cards) {
    if (auto check = describe_mig(card)) {
      // Another GPU of the node may be waiting for its instances while this job has what it needs.
      if (check->status == Status::problem && !facts.driver.gpus.empty()) {
        check->status = Status::note;
      }
      checks.push_back(std::move(*check));
    }
  }
  return checks.empty() ? Checks{{Status::ok, "off", "off"}} : checks;
}

Checks check_mps(const Facts& facts) {
  const MpsFacts& mps = facts.mps;
  if (mps.pipe_exists && mps.daemon_seen) {
    return {{Status::note, "on", "on: a daemon runs, and its pipe is " + mps.pipe}};
  }
  if (mps.pipe_exists) {
    return {{Status::unknown, "daemon_not_seen",
             concat("there is a pipe at ", mps.pipe, ", but no daemon is visible")}};
  }
  if (mps.daemon_seen) {
    return {{Status::note, "other_pipe",
             "off for this process: a daemon runs, but not at " + mps.pipe}};
  }
  if (mps.pipe_is_named) {
    return {{Status::note, "no_daemon",
             "off, though CUDA_MPS_PIPE_DIRECTORY is set: there is no " + mps.pipe}};
  }
  return {{Status::ok, "off", "off"}};
}

}  // namespace cufault::doctor
