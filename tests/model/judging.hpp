#pragma once

#include <gmock/gmock.h>

#include <cufault/model/judge.hpp>

#include "support/observations.hpp"

namespace cufault::test {

inline GpuFacts h100() {
  return {.runtime_version = 13000,
          .driver_version = 13000,
          .libcuda = "/usr/lib/libcuda.so.580.178.04",
          .name = "NVIDIA H100 80GB HBM3",
          .capability = 90};
}

inline Expectation assert_at_sync() {
  return {.error = assert_failed, .point = Point::sync, .sticky = true};
}

inline Observation asserts_at_sync(bool sticky = true) {
  return finished({succeeded(Point::launch), failed(Point::sync, assert_failed)}, sticky);
}

inline Observation clean() { return finished({succeeded(Point::launch), succeeded(Point::sync)}); }

inline CaseVerdict judged(const Expectation& expected, const Observation& fault,
                          const std::optional<Observation>& control = std::nullopt) {
  return judge(expected, fault, control, h100());
}

MATCHER_P2(Is, verdict, reason, "") {
  *result_listener << name_of(arg.kind) << ": " << arg.reason;
  return arg.kind == verdict && arg.reason.find(reason) != std::string::npos;
}

}  // namespace cufault::test
