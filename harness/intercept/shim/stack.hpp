#pragma once

#include <cstdint>
#include <vector>

#include <cufault/intercept/call_site.hpp>

namespace cufault::shim {

/// A thread's calls, in a form that is quick to take and to compare.
struct Stack {
  std::vector<std::uintptr_t> addresses{};
  std::vector<Frame> python{};

  auto operator<=>(const Stack&) const = default;
};

enum class Depth {
  near,   ///< Enough to show where a call came from.
  whole,  ///< Enough to tell it from every other, with Python's frames.
};

/// Each address stands once, or every depth of a recursion would be a site.
Stack current_stack(Depth depth);

/// The stack in terms that another process can read, without the shim's own frames.
std::vector<Frame> frames_of(const Stack& stack);

}  // namespace cufault::shim
