#pragma once

#include <optional>
#include <vector>

#include <cufault/model/expectation.hpp>
#include <cufault/model/observation.hpp>
#include <cufault/model/result.hpp>
#include <cufault/model/verdict.hpp>

namespace cufault {

/// Judges one attempt on a GPU of the given compute capability (0 for none).
Judgement judge(const Expectation& expected, const Observation& fault,
                const std::optional<Observation>& control, int capability);

/// One verdict for one or more attempts at a case: theirs if they agree, else `flaky`.
Judgement combine(const std::vector<Attempt>& attempts);

}  // namespace cufault
