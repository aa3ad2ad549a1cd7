#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include <cufault/shim/stack.hpp>

namespace cufault::shim {

/// 0 is the empty stack.
using StackId = std::uint32_t;

/// Numbers the stacks of a program's calls, quickly enough to do so for every launch.
///
/// Unwinding takes about a microsecond a frame. So each stack is unwound once, and the table keeps
/// where its return addresses lay. A later call that has the same addresses there has that stack.
class StackTable {
 public:
  /// Recursion can make any number of stacks. Those beyond this many lack Python's frames, and
  /// then are empty.
  static constexpr std::size_t max_stacks = 100'000;

  /// The calling thread's innermost native frames, and Python's.
  [[gnu::noinline]] StackId current();

  /// Empty for an ID that current() never gave. The reference stays valid.
  const Stack& at(StackId id);

 private:
  /// One frame on a path from the innermost frame outwards. A new path's nodes lie one after
  /// another, so following it misses the cache only where it branches.
  struct Node {
    std::uintptr_t address = 0;  ///< The return address.
    std::uint32_t slot = 0;      ///< Where that lies, in bytes from current()'s frame.
    std::uint32_t callee = 0;    ///< The node before it on the path.
    StackId stack = 0;           ///< Set where a stack ends.
    /// Where the return addresses of its branches lie. A frame that aligns its stack has several
    /// sizes.
    std::array<std::uint32_t, 3> branch_slots{};
  };

  /// The index of the node that follows `callee` with that address, or 0.
  [[nodiscard]] std::uint32_t find_caller(std::uint32_t callee, std::uint32_t slot,
                                          std::uintptr_t address) const;
  std::uint32_t add_caller(std::uint32_t callee, std::uint32_t slot, std::uintptr_t address);

  /// These two give a stack of native frames alone.
  StackId recognise(const std::byte* frame);
  StackId unwind(const std::byte* frame, std::size_t max_frames);

  StackId add(Stack stack);

  std::mutex mutex_;
  std::vector<Node> nodes_{1};
  std::unordered_map<std::uint64_t, std::uint32_t> branches_;  ///< By a hash of the node.
  std::deque<Stack> stacks_{1};
  std::map<std::vector<std::uintptr_t>, StackId> native_ids_;
  std::unordered_map<std::uint64_t, StackId> python_ids_;  ///< By a hash of both kinds of frame.
};

}  // namespace cufault::shim
