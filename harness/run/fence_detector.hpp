#pragma once

#include <filesystem>

#include <cufault/execute/run_case.hpp>

namespace cufault {

/// The Observer of the `fence` detector. A process runs with the guard page after each allocation,
/// and if that shows nothing, again with it before.
Observer fence_observer(const std::filesystem::path& real_driver);

}  // namespace cufault
