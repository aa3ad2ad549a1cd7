#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/index3.hpp>
#include <cufault/intercept/call_site.hpp>

// What the two halves of `fence` exchange. An entry has room for one stack, so it names any other
// by the ID of a LoggedStack.

namespace cufault {

/// The end of each allocation that touches a guard page.
enum class FenceSide { end, start };

constexpr auto names_of(FenceSide /*tag*/) {
  return std::to_array<std::string_view>({"end", "start"});
}

struct FenceSettings {
  /// That of the widest vector load. An allocation that ends at a page is also aligned to any
  /// larger power of two that divides its size, and so for any type that it is an array of.
  static constexpr int default_alignment = 16;
  static constexpr int driver_alignment = 512;
  /// How much is filled and checked on each side, and so the largest alignment.
  static constexpr int max_redzone_bytes = 4096;

  FenceSide side = FenceSide::end;
  int alignment = default_alignment;
  bool blocking = false;
  /// The device memory that page rounding may waste. Default: a quarter of free memory.
  std::optional<std::uint64_t> max_extra_bytes{};
  std::vector<std::uint64_t> excepted_sites{};  ///< Their allocations are left alone.
  bool reuses = true;                           ///< A framework's freed memory.
  bool dumps_core = true;
  bool keeps_pools = false;
  // For the host half alone.
  bool guards = true;  ///< If not, the shim gets FaultWatchSettings instead.
  int min_coverage_percent = 50;
  bool fails_on_leaks = false;

  static constexpr const char* key = "fence";
  static void fields(auto& field, auto& self) {
    field("side", self.side);
    field("alignment", self.alignment);
    field("blocking", self.blocking);
    field("max_extra_bytes", self.max_extra_bytes);
    field("except", self.excepted_sites);
    field("reuses", self.reuses);
    field("dumps_core", self.dumps_core);
    field("keeps_pools", self.keeps_pools);
  }
};

/// For `fence --no-guards`.
struct FaultWatchSettings {
  bool dumps_core = true;

  static constexpr const char* key = "fence.watch";
  static void fields(auto& field, auto& self) { field("dumps_core", self.dumps_core); }
};

/// Why an allocation got no guard pages.
enum class Unfenced {
  managed,
  host,
  mapped,
  pool,
  graph,
  excepted,
  no_room,
  unsupported,
  mps,
  small,
  library
};

constexpr auto names_of(Unfenced /*tag*/) {
  return std::to_array<std::string_view>({"managed", "host", "mapped", "pool", "graph", "excepted",
                                          "no_room", "unsupported", "mps", "small", "library"});
}

constexpr bool has_redzones(Unfenced reason) {
  return reason == Unfenced::managed || reason == Unfenced::pool || reason == Unfenced::small;
}

/// Whether the share of guarded memory takes such allocations into account.
constexpr bool counts_in_share(Unfenced reason) {
  return reason != Unfenced::host && reason != Unfenced::library && reason != Unfenced::excepted;
}

struct AllocationCount {
  std::uint64_t count = 0;
  std::uint64_t peak_bytes = 0;  ///< The most that was live at once, summed over processes.
};

struct FenceCounters {
  AllocationCount fenced{};
  std::array<AllocationCount, names_of(Unfenced{}).size()> unfenced{};
  /// Processes that have made a fenced allocation, and have not yet checked what is left at exit.
  std::uint64_t unchecked_processes = 0;
  std::uint64_t unfilled = 0;  ///< Allocations whose redzones the fence's kernel could not fill.
  std::uint64_t last_id = 0;   ///< Of a LoggedStack or a KernelFault.
  std::uint64_t findings = 0;  ///< Each KernelFault and RedzoneWrite that was logged.
  std::uint64_t pools = 0;     ///< Each EvidentPool.

  [[nodiscard]] const AllocationCount& unfenced_for(Unfenced reason) const {
    return unfenced.at(static_cast<std::size_t>(reason));
  }

  static constexpr const char* key = "fence";
};

struct LoggedStack {
  std::uint64_t id = 0;  ///< Never 0, which stands for none.
  CallSite site{};

  static constexpr const char* key = "fence.stack";
  static void fields(auto& field, auto& self) { field("id", self.id); }
};

enum class AccessKind { read, write, atomic };

constexpr auto names_of(AccessKind /*tag*/) {
  return std::to_array<std::string_view>({"read", "write", "atomic"});
}

enum class MemorySpace { global, shared, local, generic };

constexpr auto names_of(MemorySpace /*tag*/) {
  return std::to_array<std::string_view>({"global", "shared", "local", "generic"});
}

/// The first error of a faulting kernel that a process met.
struct KernelFault {
  std::uint64_t id = 0;
  int error = 0;
  std::string function{};  ///< The entry point that returned it; empty if the program never asked.
  std::vector<std::string> kernels{};  ///< The kernels that may have run, the latest first.
  bool more_kernels = false;           ///< Whether earlier kernels are left out.
  std::uint64_t launch_stack = 0;      ///< Known if one launch is the suspect.
  // The rest come from a core dump.
  std::string image{};  ///< A file with the kernel's module.
  std::uint64_t instruction = 0;
  std::optional<Index3> block{};
  std::optional<Index3> thread{};
  bool is_thread_exact = false;  ///< If not, it is the first thread of the warp.
  std::optional<AccessKind> access{};
  MemorySpace space = MemorySpace::global;
  std::optional<int> access_bytes{};
  std::optional<std::uint64_t> address{};
  CallSite site{};  ///< Only its stack counts.

  static constexpr const char* key = "fence.fault";
  static void fields(auto& field, auto& self) {
    field("id", self.id);
    field("error", self.error);
    field("function", self.function);
    field("kernel", self.kernels);
    field("more_kernels", self.more_kernels);
    field("launch_stack", self.launch_stack);
    field("image", self.image);
    field("instruction", self.instruction);
    field("block", self.block);
    field("thread", self.thread);
    field("is_thread_exact", self.is_thread_exact);
    field("access", self.access);
    field("space", self.space);
    field("access_bytes", self.access_bytes);
    field("address", self.address);
  }
};

/// The allocation that a fault's address is near. Without an address, each one that the launch was
/// given.
struct FaultAllocation {
  std::uint64_t fault = 0;
  std::optional<std::int64_t> offset{};  ///< Of the address, from the allocation's start.
  std::uint64_t free_stack = 0;          ///< 0 while it is live.
  CallSite site{};

  static constexpr const char* key = "fence.allocation";
  static void fields(auto& field, auto& self) {
    field("fault", self.fault);
    field("offset", self.offset);
    field("free_stack", self.free_stack);
  }
};

/// The fill pattern beside an allocation has changed.
struct RedzoneWrite {
  std::int64_t offset = 0;  ///< Of the nearest changed byte, from the allocation's start.
  std::uint64_t changed = 0;
  std::string kernel{};  ///< Empty for a graph, and for a writer that was not given the allocation.
  bool more_kernels = false;  ///< Whether the writer may also be one just before it.
  bool has_pages = false;
  std::uint64_t launch_stack = 0;
  CallSite site{};  ///< Of the allocation.

  static constexpr const char* key = "fence.redzone";
  static void fields(auto& field, auto& self) {
    field("offset", self.offset);
    field("changed", self.changed);
    field("kernel", self.kernel);
    field("more_kernels", self.more_kernels);
    field("has_pages", self.has_pages);
    field("launch_stack", self.launch_stack);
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

/// An allocation that the program seems to divide into buffers itself.
struct EvidentPool {
  std::string framework{};  ///< If it is the pool of one of `frameworks`.
  CallSite site{};

  static constexpr const char* key = "fence.pool";
  static void fields(auto& field, auto& self) { field("framework", self.framework); }
};

/// The program tried to share a fenced allocation with another process, which CUDA IPC refuses.
struct IpcFailure {
  std::uint64_t allocation_site = 0;

  static constexpr const char* key = "fence.ipc";
  static void fields(auto& field, auto& self) { field("allocation_site", self.allocation_site); }
};

/// A graph ran while a texture was reading a copy of its memory, which may then be out of date.
struct TextureInGraph {
  static constexpr const char* key = "fence.texture";
  static void fields(auto& /*field*/, auto& /*self*/) {}
};

}  // namespace cufault
