#pragma once

#include <gmock/gmock.h>

#include <cufault/model/judge.hpp>

#include "support/observations.hpp"

namespace cufault::test {

inline constexpr int hopper = 90;

inline Expectation assert_at_sync() {
  return {.error = assert_failed, .point = Point::sync, .sticky = true};
}

inline Observation asserts_at_sync(bool sticky = true) {
  return finished({succeeded(Point::launch), failed(Point::sync, assert_failed)}, sticky);
}

inline Observation clean() { return finished({succeeded(Point::launch), succeeded(Point::sync)}); }

inline Judgement judged(const Expectation& expected, const Observation& fault,
                        const std::optional<Observation>& control = std::nullopt) {
  return judge(expected, fault, control, hopper);
}

MATCHER_P2(Is, verdict, reason, "") {
  *result_listener << name_of(arg.verdict) << ": " << arg.reason;
  return arg.verdict == verdict && arg.reason.find(reason) != std::string::npos;
}

}  // namespace cufault::test
