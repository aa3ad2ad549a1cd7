#pragma once

#include <vector>

#include <cufault/diagnose/doctor_facts.hpp>

// What NVML says of the cards, for the topics gpu and mig.

namespace cufault::doctor {

std::vector<NvmlCard> reachable_cards(const Facts& facts);

/// Whether an NVML status is a failure. A container may have no NVML, and NVML denies access to a
/// GPU that the job or container was not given.
bool is_nvml_failure(int status);

}  // namespace cufault::doctor
