#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/doctor_facts.hpp>

// cufault's side of the probe, the child program that loads NVIDIA's libraries.

namespace cufault::probe {

/// Only the part that answers the question is meaningful.
struct Reply {
  doctor::DriverView driver{};
  doctor::NvmlFacts nvml{};
  std::vector<doctor::Runtime> runtimes{};
  std::optional<std::string> failure{};  ///< Why the reply is incomplete.
};

/// Asks in a child process, since a broken driver may crash or hang. The probe makes no context.
/// `question` is "driver", "cards" or "runtimes". Throws if the probe is not installed.
Reply ask(const std::string& question, Variables environment, Seconds timeout,
          const StopFlag& stop);

/// Parses the probe's messages. `end` is how its process ended.
Reply read_reply(std::string_view text, const ProcessEnd& end);

// The fields of the probe's messages. The probe passes a FieldWriter, and cufault a FieldReader.

void list_fields(auto& field, doctor::VisibleGpu& gpu) {
  field("name", gpu.name);
  field("capability", gpu.capability);
  field("uuid", gpu.uuid);
  field("pci", gpu.pci);
  field("memory", gpu.memory);
  field("mode", gpu.mode);
}

void list_fields(auto& field, doctor::PeerAccess& peer) {
  field("from", peer.from);
  field("to", peer.to);
  field("possible", peer.possible);
}

void list_fields(auto& field, NvmlCard& card) {
  field("status", card.status);
  field("name", card.name);
  field("pci", card.pci);
  field("mig", card.mig);
  field("mig_after_reset", card.mig_after_reset);
  field("mig_instances", card.mig_instances);
}

}  // namespace cufault::probe
