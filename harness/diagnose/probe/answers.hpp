#pragma once

#include <string>

#include <cufault/base/message.hpp>

namespace cufault::probe {

/// Sends it at once, so that a crash in the next call leaves what came before.
void say(const Message& message);

/// The path by which the loader found the library that holds `function`.
std::string library_holding(const void* function);

/// The path with links followed, or as it is if they cannot be.
std::string real_file(const std::string& path);

void describe_driver();

}  // namespace cufault::probe
