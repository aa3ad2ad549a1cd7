#include <cufault/base/exit_code.hpp>
#include <cufault/model/request.hpp>
#include <cufault/suite/detail/serve.hpp>
#include <cufault/system/run_main.hpp>

#include "standalone.hpp"

// Every suite's main(). It is alone in its file, so a program that has its own never pulls it in.
// An exception that escapes a case is left to abort the process, and to be judged as a crash.
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (const auto request = cufault::parse_request(arguments)) {
    cufault::detail::serve(*request);
    return cufault::exit_code::ok;
  }
  return cufault::run_main("cufault suite",
                           [&] { return cufault::detail::run_standalone(arguments); });
}
