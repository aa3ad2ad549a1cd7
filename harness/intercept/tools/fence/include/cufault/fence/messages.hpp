#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/intercept/call_site.hpp>

// What the two halves of `fence` exchange.

namespace cufault {

/// The end of each allocation that touches a guard page.
enum class FenceSide { end, start };

constexpr auto names_of(FenceSide /*tag*/) {
  return std::to_array<std::string_view>({"end", "start"});
}

struct FenceSettings {
  /// cudaMalloc promises 256, but gives 512, and a texture needs that.
  static constexpr int default_alignment = 512;
  /// How much is filled and checked on each side, and so the largest alignment.
  static constexpr int max_redzone_bytes = 4096;

  FenceSide side = FenceSide::end;
  int alignment = default_alignment;
  bool blocking = false;
  /// The device memory that page rounding may waste. Default: a quarter of free memory.
  std::optional<std::uint64_t> max_extra_bytes{};
  std::vector<std::uint64_t> excepted_sites{};  ///< Their allocations get no guard pages.
  bool fails_on_leaks = false;                  ///< For the host half alone.

  static constexpr const char* key = "fence";
  static void fields(auto& field, auto& self) {
    field("side", self.side);
    field("alignment", self.alignment);
    field("blocking", self.blocking);
    field("max_extra_bytes", self.max_extra_bytes);
    field("except", self.excepted_sites);
  }
};

/// Why an allocation got no guard pages.
enum class Unfenced { managed, host, mapped, pool, graph, excepted, no_room, unsupported, mps };

constexpr auto names_of(Unfenced /*tag*/) {
  return std::to_array<std::string_view>(
      {"managed", "host", "mapped", "pool", "graph", "excepted", "no_room", "unsupported", "mps"});
}

struct FenceCounters {
  std::uint64_t fenced = 0;
  std::array<std::uint64_t, names_of(Unfenced{}).size()> unfenced{};
  /// Processes that have made a fenced allocation, and have not yet checked what is left at exit.
  std::uint64_t unchecked_processes = 0;

  [[nodiscard]] std::uint64_t unfenced_for(Unfenced reason) const {
    return unfenced.at(static_cast<std::size_t>(reason));
  }

  static constexpr const char* key = "fence";
};

/// The first error of a faulting kernel that a process met.
struct KernelFault {
  int error = 0;
  std::string function{};  ///< The entry point that returned it; empty if the program never asked.
  std::vector<std::string> kernels{};  ///< The kernels that may have run, the latest first.
  bool more_kernels = false;           ///< Whether earlier kernels are left out.
  CallSite site{};                     ///< Only its stack counts.

  static constexpr const char* key = "fence.fault";
  static void fields(auto& field, auto& self) {
    field("error", self.error);
    field("function", self.function);
    field("kernel", self.kernels);
    field("more_kernels", self.more_kernels);
  }
};

/// The fill pattern beside an allocation has changed.
struct RedzoneWrite {
  std::int64_t offset = 0;  ///< Of the nearest changed byte, from the allocation's start.
  std::uint64_t changed = 0;
  std::string kernel{};  ///< Known if launches block.
  CallSite site{};       ///< Of the allocation.

  static constexpr const char* key = "fence.redzone";
  static void fields(auto& field, auto& self) {
    field("offset", self.offset);
    field("changed", self.changed);
    field("kernel", self.kernel);
  }
};

/// All that one site allocated and never freed.
struct Leak {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  CallSite site{};

  static constexpr const char* key = "fence.leak";
  static void fields(auto& field, auto& self) {
    field("count", self.count);
    field("bytes", self.bytes);
  }
};

/// The program tried to share a fenced allocation with another process, which CUDA IPC refuses.
struct IpcFailure {
  std::uint64_t allocation_site = 0;

  static constexpr const char* key = "fence.ipc";
  static void fields(auto& field, auto& self) { field("allocation_site", self.allocation_site); }
};

}  // namespace cufault
