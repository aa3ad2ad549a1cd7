#pragma once

#include <map>
#include <string>
#include <string_view>

namespace cufault::shim {

/// What a program that knows of the shim asks through cufault_request(). docs/internals/shim.md
/// lists the verbs.
struct Request {
  std::string_view verb;
  std::string_view argument;
};

/// Each tool adds what it knows, by name.
using Answer = std::map<std::string, std::string>;

}  // namespace cufault::shim
