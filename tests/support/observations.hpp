#pragma once

#include <string>
#include <utility>
#include <vector>

#include <cufault/model/result.hpp>

namespace cufault::test {

inline constexpr int illegal_address = 700;
inline constexpr int assert_failed = 710;

inline Step succeeded(Point point, std::string name = "") {
  return {.point = point, .name = std::move(name), .state = StepState::ok};
}

inline Step failed(Point point, int error, std::string name = "") {
  return {.point = point, .name = std::move(name), .state = StepState::failed, .error = error};
}

inline Step running(Point point) { return {.point = point, .state = StepState::running}; }

inline Observation finished(std::vector<Step> steps, bool sticky = false) {
  return {.steps = std::move(steps), .sticky = sticky};
}

inline Result result_with(Verdict verdict, std::string name = "family/case") {
  return {.suite = "suite",
          .info = {.name = std::move(name)},
          .verdict = {.kind = verdict, .reason = "why"}};
}

}  // namespace cufault::test
