#pragma once

#include <vector>

#include "reference.hpp"

// Turns a symptom into findings. The sites of both runs must have their names.

namespace cufault {

/// The pairs that ran in the other order, the likeliest cause first.
std::vector<UnorderedPair> suspect_pairs(const ShakenRun& run, const Symptom& symptom,
                                         const Reference& reference);

/// For a run whose perturbation is as narrow as it gets.
std::vector<ToolFinding> explain(const ShakenRun& run, const Symptom& symptom,
                                 const Reference& reference);

ToolFinding explain(const ShakenRun& run, const EarlyAccess& access);

/// A change that is no failure.
ToolFinding harmless_noise(const Trace& trace, const TraceEntry& origin, Deviation deviation);

}  // namespace cufault
