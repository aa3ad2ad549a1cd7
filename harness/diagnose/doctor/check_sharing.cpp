#include <algorithm>

#include <cufault/base/text.hpp>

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
    return Check{
        .status = Status::problem,
        .kind = "no_instance",
        .text = concat("on for ", gpu, ", with no instance that this process may use"),
        .cause = "Under MIG, CUDA can use only instances, and they do not outlive a reboot.",
        .remedy =
            "Have an administrator make instances (nvidia-smi mig -cgi PROFILE -C) "
            "or turn MIG off (nvidia-smi -mig 0). A container must be given one.",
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
  constexpr const char* shared_faults =
      "Under MPS a fault in one client can end the others, so `cufault run` skips the cases that "
      "fault.";
  if (mps.pipe_exists && mps.daemon_seen) {
    return {{Status::note, "on", "on: a daemon runs, and its pipe is " + mps.pipe, shared_faults}};
  }
  if (mps.pipe_exists) {
    return {{.status = Status::unknown,
             .kind = "daemon_not_seen",
             .text = concat("there is a pipe at ", mps.pipe, ", but no daemon is visible"),
             .cause = "The daemon runs outside this container, or has died and left its pipe.",
             .remedy = "Query the daemon. If none answers, programs run without MPS.",
             .commands = {"echo get_server_list | nvidia-cuda-mps-control"}}};
  }
  if (mps.daemon_seen) {
    return {{.status = Status::note,
             .kind = "other_pipe",
             .text = concat("off for this process: a daemon runs, but not at ", mps.pipe),
             .remedy = "To use it, set CUDA_MPS_PIPE_DIRECTORY as the daemon has it."}};
  }
  if (mps.pipe_is_named) {
    return {
        {.status = Status::note,
         .kind = "no_daemon",
         .text = concat("off, though CUDA_MPS_PIPE_DIRECTORY is set: there is no ", mps.pipe),
         .remedy = "If MPS is wanted, start its daemon, or mount its folder in the container."}};
  }
  return {{Status::ok, "off", "off"}};
}

}  // namespace cufault::doctor
