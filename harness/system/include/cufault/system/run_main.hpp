#pragma once

#include <functional>
#include <string_view>

namespace cufault {

/// The body of a main(). Returns the exit code of `command`, or of the CommandError that it throws.
/// Any other exception, or a failed write to std::cout, gives `unhealthy` and a message. If a
/// reader closes the pipe early, the command runs to its end and keeps its exit code.
int run_main(std::string_view program, const std::function<int()>& command);

}  // namespace cufault
