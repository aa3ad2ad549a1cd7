#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cufault/base/selection.hpp>
#include <cufault/intercept/call_site.hpp>

namespace cufault {

/// Which of a program's call sites a sweep was asked for.
struct SiteSelection {
  std::vector<std::string> sites{};  ///< Selectors. Empty means all.
  std::vector<std::string> except{};
  std::optional<Shard> shard{};

  bool operator==(const SiteSelection&) const = default;
};

/// A selector is a site's ID, or a glob for its kernel, its driver function, or the function, file,
/// `file:line` or module of any frame. A path may leave out its leading folders.
bool selects(const std::string& selector, const CallSite& site);

/// Keeps their order. Throws a CommandError if a selector matches no site, or if none is left.
std::vector<CallSite> select_sites(std::vector<CallSite> sites, const SiteSelection& selection);

/// "--site main.cu:12 --shard 1/4", or nothing.
std::string selection_flags(const SiteSelection& selection);

}  // namespace cufault
