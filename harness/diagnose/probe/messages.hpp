#pragma once

#include <cufault/diagnose/doctor_facts.hpp>

// The fields of the probe's messages. The probe passes a FieldWriter, and cufault a FieldReader.

namespace cufault::probe {

using doctor::PeerAccess;
using doctor::VisibleGpu;

void list_fields(auto& field, VisibleGpu& gpu) {
  field("name", gpu.name);
  field("capability", gpu.capability);
  field("uuid", gpu.uuid);
  field("pci", gpu.pci);
  field("memory", gpu.memory);
  field("mode", gpu.mode);
}

void list_fields(auto& field, PeerAccess& peer) {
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
