#include <pthread.h>
#include <unwind.h>

#include <algorithm>
#include <bit>

#include <cufault/base/scramble.hpp>
#include <cufault/shim/python_frames.hpp>
#include <cufault/shim/stack_table.hpp>

namespace cufault::shim {
namespace {

struct ReturnAddress {
  std::uintptr_t value = 0;
  std::uintptr_t slot = 0;  ///< Where an x86-64 call would have put it.
};

struct Unwinding {
  std::size_t max_frames = 0;
  std::vector<ReturnAddress> found{};  ///< With the shim's own.
  Stack stack{};
};

_Unwind_Reason_Code take_return_address(_Unwind_Context* context, void* state) {
  constexpr std::size_t max_with_recursion = 128;
  auto& [max_frames, found, stack] = *static_cast<Unwinding*>(state);
  if (const std::uintptr_t value = _Unwind_GetIP(context); value != 0) {
    found.push_back({value, _Unwind_GetCFA(context) - sizeof value});
    add_frame(stack.addresses, value - 1);  // A return address may belong to the next line.
  }
  return stack.addresses.size() < max_frames && found.size() < max_with_recursion
             ? _URC_NO_REASON
             : _URC_END_OF_STACK;
}

/// How many bytes of the thread's stack lie above the frame. 0 on a coroutine's own stack.
std::size_t bytes_above(const std::byte* frame) {
  thread_local void* lowest = nullptr;
  thread_local std::size_t size = 0;
  if (pthread_attr_t thread; size == 0 && pthread_getattr_np(pthread_self(), &thread) == 0) {
    pthread_attr_getstack(&thread, &lowest, &size);
    pthread_attr_destroy(&thread);
  }
  const auto depth = std::bit_cast<std::uintptr_t>(frame) - std::bit_cast<std::uintptr_t>(lowest);
  return depth < size ? size - depth : 0;
}

/// 0 beyond the stack. A frame of another size than last time makes this read a caller's locals.
[[gnu::no_sanitize_address]] std::uintptr_t word_at(const std::byte* frame, std::size_t offset,
                                                    std::size_t readable) {
  return offset < readable && readable - offset >= sizeof(std::uintptr_t)
             ? *reinterpret_cast<const std::uintptr_t*>(frame + offset)
             : 0;
}

std::uint64_t branch_key(std::uint32_t callee, std::uint32_t slot, std::uintptr_t address) {
  return scramble(scramble(address, callee), slot);
}

}  // namespace

StackId StackTable::current() {
  const auto* const frame = static_cast<const std::byte*>(__builtin_frame_address(0));
  PythonFrames python;
  StackId native = recognise(frame);
  // In a Python program the outer frames are the framework's and the interpreter's.
  native = native != 0 ? native : unwind(frame, python.has_interpreter() ? 16 : 48);
  python.read();
  const std::uint64_t hash = python.hash();
  if (hash == 0) {
    return native;
  }
  const std::scoped_lock lock(mutex_);
  if (const auto known = python_ids_.find(scramble(hash, native)); known != python_ids_.end()) {
    return known->second;
  }
  if (python_ids_.size() == max_stacks) {
    return native;
  }
  return python_ids_[scramble(hash, native)] = add({stacks_[native].addresses, python.resolve()});
}

const Stack& StackTable::at(StackId id) {
  const std::scoped_lock lock(mutex_);
  return stacks_[id < stacks_.size() ? id : 0];
}

StackId StackTable::recognise(const std::byte* frame) {
  const std::size_t readable = bytes_above(frame);
  const std::scoped_lock lock(mutex_);
  std::uint32_t node = 0;
  while (nodes_[node].stack == 0) {
    const auto caller_at = [&](std::uint32_t slot) {
      return slot != 0 ? find_caller(node, slot, word_at(frame, slot, readable)) : 0;
    };
    const std::uint32_t next = node + 1;
    const bool goes_straight_on =
        next < nodes_.size() && nodes_[next].callee == node &&
        word_at(frame, nodes_[next].slot, readable) == nodes_[next].address;
    std::uint32_t caller = goes_straight_on ? next : 0;
    for (const std::uint32_t slot : nodes_[node].branch_slots) {
      caller = caller != 0 ? caller : caller_at(slot);
    }
    if (caller == 0) {
      return 0;
    }
    node = caller;
  }
  return nodes_[node].stack;
}

std::uint32_t StackTable::find_caller(std::uint32_t callee, std::uint32_t slot,
                                      std::uintptr_t address) const {
  const auto found = branches_.find(branch_key(callee, slot, address));
  return found != branches_.end() ? found->second : 0;
}

std::uint32_t StackTable::add_caller(std::uint32_t callee, std::uint32_t slot,
                                     std::uintptr_t address) {
  const auto next = static_cast<std::uint32_t>(nodes_.size());
  if (const std::uint32_t after = callee + 1; after < next && nodes_[after].callee == callee &&
                                              nodes_[after].slot == slot &&
                                              nodes_[after].address == address) {
    return after;
  }
  std::uint32_t caller = next;
  if (next != callee + 1) {
    caller = branches_.try_emplace(branch_key(callee, slot, address), next).first->second;
    if (auto& slots = nodes_[callee].branch_slots; std::ranges::count(slots, slot) == 0) {
      slots = {slot, slots[0], slots[1]};
    }
  }
  if (caller == next) {
    nodes_.push_back({address, slot, callee});
  }
  return caller;
}

StackId StackTable::unwind(const std::byte* frame, std::size_t max_frames) {
  // Without the lock: the unwinder may take the loader's, which a library that starts CUDA holds.
  Unwinding unwinding{max_frames};
  _Unwind_Backtrace(take_return_address, &unwinding);
  std::vector<ReturnAddress>& found = unwinding.found;
  Stack& stack = unwinding.stack;
  const auto base = std::bit_cast<std::uintptr_t>(frame);
  const std::size_t readable = bytes_above(frame);
  std::erase_if(found, [&](const ReturnAddress& each) { return each.slot < base; });
  bool is_recognisable = !found.empty();
  for (const auto [value, slot] : found) {
    is_recognisable = is_recognisable && word_at(frame, slot - base, readable) == value;
  }

  const std::scoped_lock lock(mutex_);
  if (native_ids_.size() == max_stacks) {
    return 0;
  }
  StackId& id = native_ids_[stack.addresses];
  id = id != 0 ? id : add(std::move(stack));
  if (is_recognisable && nodes_.size() < 10 * max_stacks) {
    std::uint32_t node = 0;
    for (const auto [value, slot] : found) {
      node = add_caller(node, static_cast<std::uint32_t>(slot - base), value);
    }
    nodes_[node].stack = id;
  }
  return id;
}

StackId StackTable::add(Stack stack) {
  stacks_.push_back(std::move(stack));
  return static_cast<StackId>(stacks_.size() - 1);
}

}  // namespace cufault::shim
