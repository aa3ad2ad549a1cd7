#pragma once

#include <string>

#include <cufault/sweep/sweep.hpp>

namespace cufault {

/// What `sweep --resume` needs of a cufault-sweep: its program, settings, GPU and results. Throws
/// UnusableFile.
SweepRecord read_sweep(const std::string& path);

}  // namespace cufault
