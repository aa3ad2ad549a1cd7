// The one entry point that is not the driver's. The pytest plugin calls it.

#include <exception>
#include <string>

#include <cufault/base/text.hpp>

#include "entry.hpp"

namespace cufault::shim {

/// Returns a line of NAME=VALUE for each part of the answer, valid until the thread's next request.
// NOLINTNEXTLINE(misc-use-internal-linkage): it is exported.
extern "C" const char* cufault_request(const char* verb, const char* argument) {
  Answer answer;
  try {
    answer = session().respond({verb, argument});
  } catch (const std::exception& error) {
    answer = {{"refusal", error.what()}};
  }
  thread_local std::string lines;
  lines.clear();
  for (const auto& [name, value] : answer) {
    lines += concat(name, '=', one_line(value), '\n');
  }
  return lines.c_str();
}

}  // namespace cufault::shim
