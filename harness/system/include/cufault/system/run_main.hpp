#pragma once

#include <functional>
#include <string_view>

namespace cufault {

/// The body of a main(). It returns the exit code of `command`, as report_errors() does, or
/// `unhealthy` with a message if std::cout could not be written. A reader that closes the pipe
/// early changes nothing: the command runs to its end, and keeps its exit code.
int run_main(std::string_view program, const std::function<int()>& command);

}  // namespace cufault
