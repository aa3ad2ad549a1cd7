#pragma once

#include <map>
#include <mutex>
#include <set>
#include <utility>

#include <cufault/intercept/call_site.hpp>

#include "call.hpp"
#include "journal.hpp"
#include "kernel_names.hpp"
#include "stack.hpp"

namespace cufault::shim {

/// Tells calls apart by where they come from.
class SiteList {
 public:
  SiteList(KernelNames& kernels, const Journal& journal) : kernels_(&kernels), journal_(&journal) {}

  /// The site of the call that this thread is making.
  CallSite describe(const Call& call);

  /// As describe().id, but quick for a site that has been seen.
  std::uint64_t id_of(const Call& call);

  /// Logs the call's site, unless that has been done.
  void list(const Call& call);

 private:
  KernelNames* kernels_;
  const Journal* journal_;
  std::mutex mutex_;
  std::map<std::pair<CallKind, Stack>, std::uint64_t> ids_;
  std::set<std::uint64_t> listed_;
};

}  // namespace cufault::shim
