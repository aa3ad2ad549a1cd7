#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

#include <cufault/intercept/call_site.hpp>

namespace cufault::shim {

/// A thread's calls outside the shim, in a form that is quick to take and to compare. Each address
/// appears once, or every depth of a recursion would be a site.
struct Stack {
  std::vector<std::uintptr_t> addresses{};
  std::vector<Frame> python{};

  auto operator<=>(const Stack&) const = default;
};

/// Appends a native frame, unless it is there already or is the shim's own: a site's ID must not
/// depend on the tools that are running.
void add_frame(std::vector<std::uintptr_t>& addresses, std::uintptr_t address);

/// Enough of the calling thread's stack to tell the call from every other.
Stack current_stack();

/// Another thread's whole stack, for a program that is about to be killed: the thread stays stopped
/// until its next signal. Nothing if it has ended or blocks signals. Not thread-safe.
std::optional<Stack> stop_for_stack(pid_t thread);

/// The stack in terms that another process can read, without the driver's frames.
std::vector<Frame> frames_of(const Stack& stack);

}  // namespace cufault::shim
