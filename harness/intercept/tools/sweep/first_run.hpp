#pragma once

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/sweep/sweep_runner.hpp>

namespace cufault {

[[noreturn]] void stop_sweep(int code, const auto&... reason) {
  throw CommandError(code, concat(reason...));
}

/// Throws a CommandError if the first clean run shows that the program cannot be swept.
void require_usable_first_run(const SweepRun& first, const GpuStatus& gpu);

}  // namespace cufault
