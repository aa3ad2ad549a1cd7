#pragma once

#include <array>
#include <cstdint>

#include <cufault/intercept/call_site.hpp>

// What a sweep exchanges with its two tools in the shim. The site list runs in the clean runs. The
// result watch hashes the bytes that a program copies to the host, and notes real errors.

namespace cufault {

struct SiteListSettings {
  static constexpr std::size_t max_sites = 10'000;

  static constexpr const char* key = "sites";
  static void fields(auto& /*field*/, auto& /*self*/) {}
};

struct SiteListCounters {
  std::uint64_t min_free_memory = 0;  ///< 0 until an allocation has been made.
  std::uint64_t managed_bytes = 0;    ///< They take no device memory until they are used.

  static constexpr const char* key = "sites";
};

struct ListedSite {
  CallSite site{};

  static constexpr const char* key = "sites.site";
  static void fields(auto& /*field*/, auto& /*self*/) {}
};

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
  std::uint64_t graph_launches = 0;    ///< The copies in a graph are not seen.
  std::uint64_t refused_launches = 0;  ///< After `corrupt_at`.
  /// The first error that a bad pointer would cause: a kernel's fault, or an invalid copy or
  /// memset.
  std::uint64_t pointer_error = 0;

  static constexpr const char* key = "results";
};

}  // namespace cufault
