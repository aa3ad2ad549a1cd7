// Well-behaved children for every verdict that needs no GPU. A case's family is its verdict.

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include <cufault/suite.hpp>
#include <cufault/system/host.hpp>

#include "host_case.hpp"

namespace cufault::test {

CUFAULT_CASE(status, host_case("pass/status")) { return_status(trial); }

CUFAULT_CASE(exception, host_case("pass/exception", {.point = Point::call, .exception = "rank"})) {
  trial.call("reshape", [&] {
    if (trial.faulty()) {
      throw std::invalid_argument("logits must have rank 2");
    }
  });
}

CUFAULT_CASE(thrown_code, host_case("pass/thrown_code",
                                    {.error = cudaErrorInvalidValue, .point = Point::call})) {
  trial.call("wrapper", [&] { check(trial.faulty() ? cudaErrorInvalidValue : cudaSuccess); });
}

CUFAULT_CASE(result, host_case("pass/result", {.point = Point::result})) {
  trial.verify("the sum is right", !trial.faulty());
}

CUFAULT_CASE(evidence, host_case("pass/evidence", {.point = Point::none})) {
  trial.evidence("the neighbour changed", trial.faulty());
}

CUFAULT_CASE(environment, {
    .name = "pass/environment",
    .expected = {.point = Point::call, .status = bad_status},
    .needs = {.gpu = GpuUse::never},
    .environment = {{"CUDA_FOR_BOTH", "a b"}},
    .faulty_environment = {{"CUDA_FOR_FAULT", "it's"}},
}) {
  for (const auto& [name, value] : own_environment()) {
    if (name.starts_with("CUDA_") || name == "CUFAULT_CHANNEL") {
      std::cout << name << '=' << value << '\n';
    }
  }
  return_status(trial);
}

CUFAULT_CASE(other_status, host_case("wrong_error/status")) {
  std::fputs("[12:00:00.000][77][CUDA][E] the driver's own words\nthe case's own words\n", stderr);
  trial.call("library", [&] { return trial.faulty() ? bad_status + 1 : 0; });
}

CUFAULT_CASE(outside, host_case("wrong_point/outside_any_step",
                                {.error = cudaErrorMemoryAllocation, .point = Point::call})) {
  check(trial.faulty() ? cudaErrorMemoryAllocation : cudaSuccess);
  trial.call("cudaMalloc", [] {});
}

CUFAULT_CASE(late, host_case("wrong_point/late")) {
  trial.call("first", [] {});
  return_status(trial, "second");
}

CUFAULT_CASE(not_sticky, host_case("wrong_aftermath/not_sticky",
                                   {.point = Point::call, .sticky = true, .status = bad_status})) {
  return_status(trial);
}

CUFAULT_CASE(markup, {
    .name = "missed/markup",
    .mistake = "<b>&amp;</b> ]]> \"quoted\" \x1B[31mred\x1B]0;title\x07 \xFF na\xC3\xAFve",
    .expected = {.point = Point::call, .step = "</failure>\r\n\x1B[2J", .status = bad_status},
    .needs = {.gpu = GpuUse::never},
}) {}

CUFAULT_CASE(no_evidence, host_case("missed/no_evidence", {.point = Point::none})) {}

CUFAULT_CASE(always_bad, host_case("control_failed/same_fault")) {
  trial.call("library", [] { return bad_status; });
}

CUFAULT_CASE(untried, host_case("unconfirmed/other_status",
    {.point = Point::call, .status = bad_status + 1, .untried = true})) {
  return_status(trial);
}

CUFAULT_CASE(skips, host_case("skip/by_itself")) { Trial::skip("it is <Tuesday>"); }

CUFAULT_CASE(needs_gpu, {
    .name = "skip/needs_gpu",
    .expected = {.error = cudaErrorAssert, .point = Point::sync, .sticky = true},
}) {}

// Fires only the first time that it runs in a folder.
CUFAULT_CASE(once, host_case("flaky/first_time_only")) {
  if (trial.faulty() && !std::filesystem::exists("fired")) {
    const std::ofstream mark("fired");
    return_status(trial);
  }
}

}  // namespace cufault::test
