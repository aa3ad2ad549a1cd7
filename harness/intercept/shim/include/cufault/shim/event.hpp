#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <variant>

#include <cuda.h>

#include <cufault/intercept/call_site.hpp>
#include <cufault/shim/driver.hpp>

// Each call to the driver is described once, as an event. What an event points to is the program's,
// and is valid only during the call.

namespace cufault::shim {

/// The entry point that the program has called.
struct Entry {
  const char* name = "";
  /// What the null stream means to it: the legacy stream, or the thread's own.
  CUstream default_stream = CU_STREAM_LEGACY;

  [[nodiscard]] CUstream resolve(CUstream stream) const {
    return stream != nullptr ? stream : default_stream;
  }
};

/// Starts the driver, or makes a context.
struct Init {};

struct ModuleLoad {};

enum class MemoryKind {
  device,   ///< cuMemAlloc, cuMemAllocPitch and cuMemAllocAsync.
  pool,     ///< From a pool that the program names.
  managed,  ///< Allocators handle these first three.
  pinned,
  physical,  ///< cuMemCreate.
  mapping,   ///< Mapping physical memory, or giving access to it.
  array,
};

struct Alloc {
  MemoryKind kind = MemoryKind::device;
  std::optional<std::uint64_t> bytes{};  ///< Unknown for an array.
  CUdeviceptr mapped_at = 0;             ///< Set by cuMemMap.
  void* const* pinned_at = nullptr;      ///< Valid once the call has succeeded.
  bool is_registered = false;            ///< Whether the pinned memory is the program's own.
};

/// Frees or unregisters pinned memory.
struct Unpin {
  void* address = nullptr;
};

struct Free {
  CUdeviceptr address = 0;
};

/// It needs no context, and works after a sticky error.
struct Unmap {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

/// What a copy writes: `slices` of `rows` of `width` bytes each.
struct CopyRegion {
  CUdeviceptr to = 0;    ///< Its first byte, on the host too. 0 for an array, or if it is unknown.
  CUdeviceptr from = 0;  ///< In the source, and 0 likewise. Its first byte for a linear copy.
  std::size_t width = 0;
  std::size_t rows = 1;
  std::size_t row_pitch = 0;
  std::size_t slices = 1;
  std::size_t slice_pitch = 0;
  std::optional<Destination> stated_destination{};  ///< If the call itself says where `to` is.

  /// Asks the driver if the call does not say.
  [[nodiscard]] Destination destination() const {
    if (stated_destination) {
      return *stated_destination;
    }
    return is_device_memory(to) ? Destination::device : Destination::host;
  }
};

struct Copy {
  std::span<const CopyRegion> regions{};  ///< More than one only for a batch.
  bool is_async = false;
  bool is_linear = false;  ///< Whether it writes one row at a known address.
  const CUDA_MEMCPY2D* shape_2d = nullptr;
  const CUDA_MEMCPY3D* shape_3d = nullptr;

  [[nodiscard]] std::uint64_t bytes() const {
    std::uint64_t total = 0;
    for (const CopyRegion& region : regions) {
      total += region.width * region.rows * region.slices;
    }
    return total;
  }
};

struct Memset {
  CopyRegion region{};
  bool is_async = false;
  std::uint32_t value = 0;
  std::size_t value_bytes = 1;
};

struct Launch {
  CUfunction function = nullptr;
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  void** arguments = nullptr;  ///< pack_arguments() reads this and `extra`.
  void** extra = nullptr;
  std::span<const CUlaunchAttribute> attributes{};
  bool is_cooperative = false;  ///< By its entry point. An attribute may also say so.
};

struct GraphLaunch {
  CUgraphExec graph = nullptr;
};

struct CaptureBegin {};

struct CaptureEnd {};

/// Makes an executable from a graph, or updates one.
struct GraphInstantiate {
  const CUgraphExec* executable = nullptr;  ///< Valid once the call has succeeded.
  CUgraph graph = nullptr;
};

struct GraphDestroy {
  const void* handle = nullptr;  ///< Of a graph or an executable.
};

struct TextureCreate {
  const CUtexObject* texture = nullptr;    ///< Valid once the call has succeeded.
  CUDA_RESOURCE_DESC* resource = nullptr;  ///< The shim's copy, which a tool may change.
};

struct TextureDestroy {
  CUtexObject texture = 0;
};

/// A wait or a query. If it succeeds, the work that it asked about has finished.
struct Sync {
  enum class Scope { context, stream, event };

  Scope scope = Scope::context;
  CUcontext context = nullptr;  ///< Null for the current context.
  CUevent event = nullptr;
};

struct EventRecord {
  CUevent event = nullptr;
};

struct EventDestroy {
  CUevent event = nullptr;
};

struct StreamWait {
  CUevent event = nullptr;
};

struct StreamDestroy {};

/// Asks for access to another context's memory, or to another process's.
struct PeerAccess {
  CUcontext owner = nullptr;  ///< Null for another process.
};

/// Says which devices may reach a pool's memory.
struct PoolAccess {
  CUmemoryPool pool = nullptr;
  std::span<const CUmemAccessDesc> users{};
};

/// Asks for a handle by which another process can reach the allocation.
struct IpcExport {
  CUdeviceptr address = 0;
};

/// A call that may end the context, whose memory can still be read before it.
struct ContextRelease {
  CUcontext context = nullptr;
};

/// Follows a ContextRelease that did end the context. It has no call of its own.
struct ContextEnd {
  CUcontext context = nullptr;
};

/// Any other call that uses a context.
struct OtherCall {};

using EventDetails =
    std::variant<Init, ModuleLoad, Alloc, Free, Unpin, Unmap, Copy, Memset, Launch, GraphLaunch,
                 CaptureBegin, CaptureEnd, GraphInstantiate, GraphDestroy, TextureCreate,
                 TextureDestroy, Sync, EventRecord, EventDestroy, StreamWait, StreamDestroy,
                 PeerAccess, PoolAccess, IpcExport, ContextRelease, ContextEnd, OtherCall>;

/// A bit for each type of event.
using EventMask = std::uint32_t;

template <class... Types>
inline constexpr EventMask events = (0U | ... | (1U << EventDetails(Types{}).index()));

inline constexpr EventMask all_events = ~EventMask{0};

/// The events that have a CallKind, and so a call site.
inline constexpr EventMask site_events =
    events<Init, ModuleLoad, Alloc, Copy, Launch, GraphLaunch, Sync, PeerAccess>;

/// The events of a kind of call.
constexpr EventMask events_of(CallKind kind) {
  constexpr std::array by_kind{
      events<Init>, events<Alloc>,      events<Copy>,      events<Launch, GraphLaunch>,
      events<Sync>, events<ModuleLoad>, events<PeerAccess>};
  return by_kind.at(static_cast<std::size_t>(kind));
}

struct Event {
  Entry entry{};
  /// Never null: a call that names no stream gets its entry point's default stream.
  CUstream stream = CU_STREAM_LEGACY;
  EventDetails details{};

  /// Null if the event is of another type.
  template <class Type>
  [[nodiscard]] const Type* as() const {
    return std::get_if<Type>(&details);
  }

  [[nodiscard]] bool is_among(EventMask mask) const { return (mask >> details.index() & 1U) != 0; }

  /// Only for one of `site_events`.
  [[nodiscard]] CallKind call_kind() const {
    auto kind = CallKind::init;
    while (kind != CallKind::peer && !is_among(events_of(kind))) {
      kind = static_cast<CallKind>(static_cast<int>(kind) + 1);
    }
    return kind;
  }

  /// The size of an allocation or a copy.
  [[nodiscard]] std::optional<std::uint64_t> bytes() const {
    if (const auto* const copy = as<Copy>()) {
      return copy->bytes();
    }
    const auto* const alloc = as<Alloc>();
    return alloc != nullptr ? alloc->bytes : std::nullopt;
  }

  /// Null unless it launches a kernel.
  [[nodiscard]] CUfunction function() const {
    const auto* const launch = as<Launch>();
    return launch != nullptr ? launch->function : nullptr;
  }
};

/// Carries out the rest of a call.
using Run = std::function<CUresult()>;

}  // namespace cufault::shim
