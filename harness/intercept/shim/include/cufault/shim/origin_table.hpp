#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include <cufault/intercept/frameworks.hpp>
#include <cufault/shim/stack_table.hpp>

namespace cufault::shim {

/// Whose code made a call.
struct Origin {
  const Framework* framework = nullptr;
  bool is_pooled = false;   ///< Whether the framework's pool is still on.
  bool is_library = false;  ///< cuBLAS, NCCL and the like, for their own purposes.
  bool is_nvidias = false;  ///< Such a library, unless it is PyTorch's.
  std::uint64_t site = 0;   ///< The ID that the fence's --except takes.

  [[nodiscard]] bool is_program() const { return framework == nullptr && !is_library; }
};

class OriginTable {
 public:
  explicit OriginTable(StackTable& stacks) : stacks_(&stacks) {}

  /// It may take the loader's lock, so hold no other.
  Origin of(StackId stack);

 private:
  StackTable* stacks_;
  std::mutex mutex_;
  std::vector<std::optional<Origin>> origins_;  ///< By stack.
};

}  // namespace cufault::shim
