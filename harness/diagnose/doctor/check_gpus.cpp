#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/model/gpu.hpp>

#include "checks.hpp"

// The GPUs, and how they are shared: the topics gpu, peers, mig and mps.

namespace cufault::doctor {
namespace {

std::vector<NvmlCard> reachable_cards(const Facts& facts) {
  std::vector<NvmlCard> cards = facts.nvml.cards;
  std::erase_if(cards, [](const NvmlCard& card) { return card.status != nvml_status::success; });
  return cards;
}

Check describe_gpu(std::size_t index, const VisibleGpu& gpu) {
  std::string text = concat("GPU ", index, ": ", gpu.name, ", compute capability ",
                            capability_text(gpu.capability));
  text += gpu.memory == 0 ? "" : ", " + mebibytes(gpu.memory);
  text += gpu.pci.empty() ? "" : ", at " + gpu.pci;
  if (gpu.mode == ComputeMode::exclusive) {
    return {Status::note, "exclusive", text + "; one process at a time may use it"};
  }
  if (gpu.mode == ComputeMode::prohibited) {
    return {.status = Status::problem,
            .kind = "prohibited",
            .text = text + "; no process may use it",
            .commands = {shell_command({"sudo", "nvidia-smi", "-i", gpu.pci, "-c", "DEFAULT"})}};
  }
  return {Status::ok, "gpu", text};
}

std::string cards_text(const std::vector<NvmlCard>& cards) {
  std::vector<std::string> names(cards.size());
  std::ranges::transform(cards, names.begin(),
                         [](const NvmlCard& card) { return concat(card.name, " at ", card.pci); });
  return concat("nvidia-smi lists ", count_of(cards.size(), "GPU"), " (", first_few(names), ')');
}

/// The entries of CUDA_VISIBLE_DEVICES before a -1, which ends the list on purpose.
std::vector<std::string> wanted_devices(const std::string& list) {
  std::vector<std::string> entries = split(list, ',');
  entries.erase(std::ranges::find(entries, "-1"), entries.end());
  return entries;
}

Check describe_no_gpu(const Facts& facts) {
  const std::vector<NvmlCard> cards = reachable_cards(facts);
  const std::string listed = cards.empty() ? "" : "; " + cards_text(cards);
  if (facts.driver.state == DriverState::missing && cards.empty()) {
    return {Status::unknown, "not_listed", "there is no driver to ask"};
  }
  if (facts.driver.state != DriverState::no_device) {
    return {Status::unknown, "not_listed", "CUDA does not start, so it lists no GPU" + listed};
  }
  if (facts.visible_devices && (!cards.empty() || wanted_devices(*facts.visible_devices).empty())) {
    return {Status::no_gpu, "hidden", "CUDA sees no GPU" + listed,
            concat("CUDA_VISIBLE_DEVICES is '", *facts.visible_devices, "'.")};
  }
  return explained_by(
      error_code::no_device,
      {.status = Status::no_gpu,
       .kind = "none",
       .text = "CUDA sees no GPU" + listed,
       .remedy = facts.kernel_module ? "Start the container or the job with a GPU."
                                     : "If this machine has a GPU, load the kernel module. Secure "
                                       "Boot refuses one that is not signed."});
}

std::optional<Check> check_gpu_count(const Facts& facts) {
  const std::vector<NvmlCard> cards = reachable_cards(facts);
  const std::size_t seen = facts.driver.gpus.size();
  const std::string visible = facts.visible_devices.value_or("");
  // Under MIG, CUDA lists fewer than it is given.
  if (visible.find("MIG-") != std::string::npos ||
      std::ranges::any_of(cards, [](const NvmlCard& card) { return card.mig == true; })) {
    return std::nullopt;
  }
  if (const auto wanted = wanted_devices(visible); wanted.size() > seen) {
    return Check{
        Status::problem, "list_cut_short",
        concat("CUDA_VISIBLE_DEVICES lists ", count_of(wanted.size(), "GPU"), ", and CUDA sees ",
               seen),
        concat("CUDA stops at the first entry that names no GPU, here '", wanted[seen], "'.")};
  }
  if (cards.size() > seen) {
    return Check{
        Status::note, "some_hidden",
        concat("CUDA sees ", seen, " of the ", cards.size(), " that nvidia-smi lists",
               facts.visible_devices ? concat("; CUDA_VISIBLE_DEVICES is '", visible, "'") : "")};
  }
  return std::nullopt;
}

/// Whether an NVML status is a failure. A container may have no NVML, and NVML denies access to a
/// GPU that the job or container was not given.
bool is_nvml_failure(int status) {
  constexpr std::array harmless{nvml_status::success, nvml_status::no_permission,
                                nvml_status::blocked_by_system, nvml_status::not_supported,
                                nvml_status::function_not_found};
  return std::ranges::count(harmless, status) == 0;
}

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

std::optional<Check> check_device_list(const Facts& facts) {
  if (facts.driver.error != error_code::invalid_device || !facts.visible_devices) {
    return std::nullopt;
  }
  Check check{Status::problem, "bad_device_list", facts.driver.failure.value_or(""),
              concat("CUDA_VISIBLE_DEVICES is '", *facts.visible_devices, "', which ")};
  std::vector<std::string> distinct;
  std::optional<std::string> repeated;
  for (const std::string& entry : wanted_devices(*facts.visible_devices)) {
    if (std::ranges::count(distinct, entry) == 0) {
      distinct.push_back(entry);
    } else {
      repeated = repeated.value_or(entry);
    }
  }
  if (repeated) {
    check.cause += concat("repeats '", *repeated, "'.");
    check.commands = {"export CUDA_VISIBLE_DEVICES=" + shell_command({join(distinct, ",")})};
  } else if (distinct.size() > 1) {
    check.cause += "may name one GPU in two ways.";
  } else {
    return std::nullopt;
  }
  return check;
}

Checks check_gpus(const Facts& facts) {
  Checks checks;
  for (const VisibleGpu& gpu : facts.driver.gpus) {
    checks.push_back(describe_gpu(checks.size(), gpu));
  }
  if (checks.empty()) {
    checks.push_back(describe_no_gpu(facts));
  } else if (auto too_few = check_gpu_count(facts)) {
    checks.push_back(std::move(*too_few));
  }
  for (std::size_t index = 0; index < facts.nvml.cards.size(); ++index) {
    constexpr int off_the_bus = 79;
    if (const NvmlCard& card = facts.nvml.cards[index]; is_nvml_failure(card.status)) {
      checks.push_back(explained_by_xid(
          off_the_bus,
          {Status::unhealthy, "lost",
           concat("nvidia-smi's GPU ", index, " does not answer (NVML error ", card.status, ')'),
           "The driver has lost it, most often because it has fallen off the bus."}));
    }
  }
  return checks;
}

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
