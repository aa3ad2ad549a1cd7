#pragma once

#include <string>
#include <utility>

#include <cufault/suite.hpp>

namespace cufault::test {

inline constexpr int bad_status = 7;

/// A case that needs no GPU, and expects what return_status() does.
inline CaseInfo host_case(std::string name,
                          Expectation expected = {.point = Point::call, .status = bad_status}) {
  return {.name = std::move(name),
          .mistake = "A mistake.",
          .remedy = "A remedy.",
          .expected = std::move(expected),
          .needs = {.gpu = GpuUse::never}};
}

inline void return_status(Trial& trial, const std::string& step = "library") {
  trial.call(step, [&] { return trial.faulty() ? bad_status : 0; });
}

}  // namespace cufault::test
