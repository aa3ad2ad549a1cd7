#pragma once

#include <array>
#include <cstdint>

// The tool that watches what a program gets back from the GPU: the bytes that it copies to the
// host, and the errors that were not injected.

namespace cufault {

struct ResultWatchSettings {
  /// If not 0, the copy that brings the total to this many bytes is overwritten on the host. That
  /// shows whether the program's output depends on its results. No kernel is launched after it.
  std::uint64_t corrupt_at = 0;

  static constexpr const char* key = "result_watch";
  static void fields(auto& field, auto& self) { field("corrupt_at", self.corrupt_at); }
};

/// The bytes of some copies, joined in the order of the calls. The digest is the same however the
/// bytes were split into copies, provided that they were split at multiples of 4.
struct CopiedBytes {
  std::uint64_t count = 0;
  std::uint64_t digest = 0;

  bool operator==(const CopiedBytes&) const = default;
};

struct ResultCounters {
  struct OfSite {
    std::uint64_t site = 0;  ///< 0 in a free slot.
    CopiedBytes bytes{};
  };

  CopiedBytes all{};
  std::array<OfSite, 1024> sites{};  ///< Any further sites share the last slot.
  std::uint64_t launches = 0;
  std::uint64_t refused_launches = 0;  ///< After `corrupt_at`.
  /// The first error that a bad pointer would cause: a kernel's fault, or an invalid copy or
  /// memset.
  std::uint64_t pointer_error = 0;

  static constexpr const char* key = "results";
};

}  // namespace cufault
