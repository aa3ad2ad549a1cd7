#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/model/gpu.hpp>

#include "checks.hpp"

namespace cufault::doctor {
namespace {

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
            .cause = "Its compute mode is Prohibited.",
            .remedy = "Unless that is intended, have an administrator set the default mode.",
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
    return {.status = Status::no_gpu,
            .kind = "hidden",
            .text = "CUDA sees no GPU" + listed,
            .cause = concat("CUDA_VISIBLE_DEVICES is '", *facts.visible_devices, "'."),
            .remedy =
                "List GPUs that exist, counted from 0, or unset it. Under a scheduler, ask "
                "for a GPU instead."};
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
    return Check{.status = Status::problem,
                 .kind = "list_cut_short",
                 .text = concat("CUDA_VISIBLE_DEVICES lists ", count_of(wanted.size(), "GPU"),
                                ", and CUDA sees ", seen),
                 .cause = concat("CUDA stops at the first entry that names no GPU, here '",
                                 wanted[seen], "'."),
                 .remedy = "List only GPUs that exist. A container or a job counts its own from 0.",
                 .commands = {"nvidia-smi -L"}};
  }
  if (cards.size() > seen) {
    return Check{
        Status::note, "some_hidden",
        concat("CUDA sees ", seen, " of the ", cards.size(), " that nvidia-smi lists",
               facts.visible_devices ? concat("; CUDA_VISIBLE_DEVICES is '", visible, "'") : "")};
  }
  return std::nullopt;
}

/// NVML denies access to a GPU that the job or container was not given, which is no fault.
bool is_lost(const NvmlCard& card) {
  constexpr std::array harmless{nvml_status::success, nvml_status::no_permission,
                                nvml_status::blocked_by_system, nvml_status::not_supported,
                                nvml_status::function_not_found};
  return std::ranges::count(harmless, card.status) == 0;
}

}  // namespace

std::optional<Check> check_device_list(const Facts& facts) {
  if (facts.driver.error != error_code::invalid_device || !facts.visible_devices) {
    return std::nullopt;
  }
  Check check{.status = Status::problem,
              .kind = "bad_device_list",
              .text = facts.driver.failure.value_or(""),
              .cause = concat("CUDA_VISIBLE_DEVICES is '", *facts.visible_devices, "', which "),
              .remedy = "List each GPU once."};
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
    check.commands = {"nvidia-smi -L"};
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
    if (const NvmlCard& card = facts.nvml.cards[index]; is_lost(card)) {
      checks.push_back(explained_by_xid(
          off_the_bus,
          {.status = Status::unhealthy,
           .kind = "lost",
           .text = concat("nvidia-smi's GPU ", index, " does not answer (NVML error ", card.status,
                          ')'),
           .cause = "The driver has lost it, most often because it has fallen off the bus."}));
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
  const auto gpus_reached = [&](std::size_t from, std::optional<bool> possible) {
    std::vector<std::string> others;
    for (const PeerAccess& peer : facts.driver.peers) {
      if (peer.from == from && peer.possible == possible) {
        others.push_back(concat(peer.to));
      }
    }
    return join(others, ", ");
  };
  Checks checks;
  for (std::size_t from = 0; from < count; ++from) {
    if (const std::string refused = gpus_reached(from, false); !refused.empty()) {
      const std::string reached = gpus_reached(from, true);
      checks.push_back(
          {.status = Status::note,
           .kind = "no_access",
           .text = concat("GPU ", from, " has no peer access to ", refused,
                          reached.empty() ? "" : ", but has access to ", reached),
           .cause =
               "Many GeForce cards have none, nor have GPUs of different types or under two PCIe "
               "roots. Copies between them still work, through the host's memory.",
           .remedy = "Call cudaDeviceCanAccessPeer before enabling it, and give a job GPUs that "
                     "are linked.",
           .commands = {"nvidia-smi topo -m"}});
    }
  }
  for (std::size_t from = 0; from < count; ++from) {
    if (const std::string others = gpus_reached(from, std::nullopt); !others.empty()) {
      checks.push_back(
          {Status::unknown, "not_said",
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
