#pragma once

#include <optional>
#include <string>

#include <cufault/model/expectation.hpp>
#include <cufault/model/gpu.hpp>

// On which machines an expectation is binding, given its basis: documented, observed or untried.

namespace cufault {

/// Why a different outcome on this GPU is only `unconfirmed`, or nothing if it is a failure.
/// Without a GPU, an observed expectation is binding: nothing about the GPU can explain a change.
std::optional<std::string> why_not_binding(const Expectation& expected, const GpuFacts& gpu);

/// Whether CUDA or the detector's tool must report the mistake in some way on every GPU.
bool must_be_reported(const Expectation& expected);

/// "documented", "observed on 9.0", "untried".
std::string describe_basis(const Expectation& expected);

}  // namespace cufault
