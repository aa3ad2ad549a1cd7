#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <cufault/intercept/call_site.hpp>

// What the two halves of `trace` exchange. `shake` makes the same trace.

namespace cufault {

struct TraceSettings {
  bool inspects = false;  ///< Whether it also looks for NaN and infinity.

  static constexpr const char* key = "trace";
  static void fields(auto& field, auto& self) { field("inspects", self.inspects); }
};

struct TraceCounters {
  std::uint64_t last_site = 0;
  std::uint64_t last_thread = 0;
  std::uint64_t streams = 0;
  std::uint64_t last_file = 0;
  std::uint64_t unfinished_operations = 0;  ///< Queued, and not yet in a file.
  std::uint64_t kernel_fault = 0;           ///< The first that a call returned.

  static constexpr const char* key = "trace";
};

enum class OperationKind {
  launch,
  graph,
  memset,
  copy,
  upload,
  download,
  alloc,
  free,
  /// To managed or pinned memory: by the host, or by a kernel that read the address from memory.
  /// Its site is that of the buffer's next use.
  unseen_write,
};

constexpr auto names_of(OperationKind /*tag*/) {
  return std::to_array<std::string_view>(
      {"launch", "graph", "memset", "copy", "upload", "download", "alloc", "free", "unseen_write"});
}

constexpr bool is_from_host(OperationKind kind) {
  return kind == OperationKind::upload || kind == OperationKind::unseen_write;
}

/// A place in the program, and the kernel that it launches there.
struct TraceSite {
  std::uint32_t number = 0;  ///< What entries call it.
  OperationKind kind = OperationKind::launch;
  std::string library{};    ///< The file name of the module that made the call.
  bool is_library = false;  ///< Whether that is NVIDIA's or PyTorch's.
  CallSite site{};          ///< Its `id` is the same in every run.

  static constexpr const char* key = "trace.site";
  static void fields(auto& field, auto& self) {
    field("number", self.number);
    field("kind", self.kind);
    field("library", self.library);
    field("is_library", self.is_library);
  }
};

/// An allocation site whose memory a library uses as it likes, within one call.
struct WorkspaceSite {
  std::uint32_t allocation = 0;

  static constexpr const char* key = "trace.workspace";
  static void fields(auto& field, auto& self) { field("allocation", self.allocation); }
};

/// Two operations that were given one buffer, with nothing to order them. All three are sites.
struct UnorderedPair {
  std::uint32_t earlier = 0;  ///< In the order of the calls.
  std::uint32_t later = 0;
  std::uint32_t allocation = 0;

  auto operator<=>(const UnorderedPair&) const = default;

  static constexpr const char* key = "trace.unordered";
  static void fields(auto& field, auto& self) {
    field("earlier", self.earlier);
    field("later", self.later);
    field("allocation", self.allocation);
  }
};

/// A framework whose arrays the driver does not see one by one.
struct PooledFramework {
  std::string name{};

  static constexpr const char* key = "trace.pool";
  static void fields(auto& field, auto& self) { field("name", self.name); }
};

/// One buffer of one operation, just after it. There are too many for the log, so each process
/// writes them to a file of its own, which ends with zeros.
struct TraceEntry {
  static constexpr const char* file_prefix = "trace-";
  static constexpr std::uint8_t no_parameter = 0xFF;

  std::uint64_t digest = 0;
  std::uint64_t bytes = 0;
  /// Reused once the buffer is freed. 0 for what a download wrote, or if there is no buffer.
  std::uint32_t buffer = 0;
  std::uint32_t allocation = 0;  ///< The buffer's site.

  // Of the operation.
  std::uint32_t site = 0;
  std::uint32_t occurrence = 0;  ///< How often its process had called from that site before.
  std::uint32_t thread = 0;
  std::uint32_t scalars = 0;  ///< A hash of the kernel's arguments that are plain numbers.

  std::uint16_t offset = 0;  ///< Of the address among the arguments.
  std::uint16_t found = 0;   ///< See checksum::Sum.
  std::uint8_t parameter = no_parameter;
  bool is_first : 1 = false;  ///< Of its operation.
  bool is_new : 1 = false;    ///< Whether no earlier entry is about this buffer.
  bool has_changed : 1 = false;
  bool is_on_host : 1 = false;   ///< Downloaded, or in managed or pinned memory.
  bool has_faulted : 1 = false;  ///< The operation never finished, so this is from before it.
};

/// The bytes of an entry's buffer, which follow this in a file of values.
struct ValuesHeader {
  static constexpr const char* file_prefix = "values-";

  std::uint64_t site = 0;  ///< Its ID.
  std::uint32_t occurrence = 0;
  std::uint32_t offset = 0;
  std::uint64_t bytes = 0;
};

}  // namespace cufault
