#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/doctor_facts.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/model/gpu.hpp>

#include "cards.hpp"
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

}  // namespace cufault::doctor
