#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include <cuda.h>

#include <cufault/intercept/rule.hpp>

namespace cufault::shim {

/// The entry point that the program has called.
struct Entry {
  const char* name;
  /// What the null stream means to it: the legacy stream, or the thread's own.
  CUstream default_stream;

  [[nodiscard]] CUstream resolve(CUstream stream) const {
    return stream != nullptr ? stream : default_stream;
  }
};

/// What a call has waited for once it has succeeded.
enum class Wait { nothing, stream, context };

/// A call that a rule may pick.
struct Call {
  CallKind kind{};
  Entry entry{};
  CUstream stream = nullptr;  ///< As the program gave it.
  Wait waits_for = Wait::nothing;
  std::optional<std::uint64_t> bytes{};
  CUfunction kernel = nullptr;
  std::size_t rules_settled = 0;  ///< How many of its kind's rules have already let it pass.

  /// Where a copy goes. If this is left out, `destination` tells.
  std::optional<Destination> to{};
  CUdeviceptr destination = 0;
  bool is_linear = false;  ///< Whether the copy fills `bytes` from `destination` on.

  [[nodiscard]] CUstream queue() const { return entry.resolve(stream); }
};

/// Carries a call out.
using Run = std::function<CUresult()>;

}  // namespace cufault::shim
