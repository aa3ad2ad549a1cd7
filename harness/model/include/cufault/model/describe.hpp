#pragma once

#include <string>

#include <cufault/model/expectation.hpp>
#include <cufault/model/observation.hpp>

// Expectations and observations in the same words, so that a reader sees where they differ.

namespace cufault {

/// "cudaErrorAssert", "status 7", "a wrong result".
std::string describe_failure(const Expectation& expected);
std::string describe_failure(const Step& step);

/// "sync", "call 'cudaMalloc'".
std::string describe_place(const Expectation& expected);
std::string describe_place(const Step& step);

/// "cudaErrorAssert at sync, sticky".
std::string describe_outcome(const Expectation& expected);
std::string describe_outcome(const Observation& observation);

}  // namespace cufault
