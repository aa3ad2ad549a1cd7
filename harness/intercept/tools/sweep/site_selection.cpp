#include <fnmatch.h>

#include <algorithm>
#include <iterator>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/function_name.hpp>
#include <cufault/base/scramble.hpp>
#include <cufault/base/text.hpp>
#include <cufault/sweep/site_selection.hpp>

namespace cufault {
namespace {

bool names_path(const std::string& glob, const std::string& path) {
  const std::string plain = glob.substr(glob.starts_with("./") ? 2 : 0);
  return !path.empty() && (fnmatch(plain.c_str(), path.c_str(), 0) == 0 ||
                           fnmatch(("*/" + plain).c_str(), path.c_str(), 0) == 0);
}

bool names_frame(const std::string& glob, const Frame& frame) {
  return (!frame.function.empty() && names_function(glob, frame.function)) ||
         names_path(glob, frame.module) || names_path(glob, frame.file) ||
         (frame.line != 0 && names_path(glob, concat(frame.file, ':', frame.line)));
}

bool any_selects(const std::vector<std::string>& selectors, const CallSite& site) {
  return std::ranges::any_of(selectors, [&](const auto& each) { return selects(each, site); });
}

void require_sites(const char* flag, const std::vector<std::string>& selectors,
                   const std::vector<CallSite>& sites) {
  for (const std::string& selector : selectors) {
    if (std::ranges::none_of(sites, [&](const auto& site) { return selects(selector, site); })) {
      const bool has_lines =
          std::ranges::any_of(sites, [](const auto& site) { return source_frame(site); });
      throw CommandError(exit_code::nothing_tested,
                         concat("Nothing was tested: ", flag, " '", selector, "' matches none of ",
                                count_of(sites.size(), "call site"), ". --list shows them.",
                                has_lines ? "" : " For files and lines, compile with -g."));
    }
  }
}

/// Jobs on several machines must agree on a site's shard, or no job tests it. A site's position
/// may differ between runs, and its ID covers the C library's frames, so neither will do.
std::size_t shard_position(const CallSite& site) {
  std::vector<Frame> stack = site.stack;
  for (Frame& frame : stack) {
    if (frame.line != 0) {
      frame.module.clear();  // The frame then counts by its file's name and its line.
    }
  }
  return scramble(site_id(site.kind, stack), 1);
}

}  // namespace

bool selects(const std::string& selector, const CallSite& site) {
  return parse_site_id(selector) == site.id || names_function(selector, site.function) ||
         (!site.kernel.empty() && names_function(selector, site.kernel)) ||
         std::ranges::any_of(site.stack,
                             [&](const Frame& frame) { return names_frame(selector, frame); });
}

std::vector<CallSite> select_sites(std::vector<CallSite> sites, const SiteSelection& selection) {
  require_sites("--site", selection.sites, sites);
  require_sites("--except", selection.except, sites);
  std::erase_if(sites, [&](const CallSite& site) {
    return (!selection.sites.empty() && !any_selects(selection.sites, site)) ||
           any_selects(selection.except, site);
  });
  if (sites.empty()) {
    throw CommandError(exit_code::nothing_tested, "Nothing was tested: --except leaves no site.");
  }
  const Shard shard = selection.shard.value_or(Shard{});
  std::vector<CallSite> own;
  std::ranges::copy_if(sites, std::back_inserter(own),
                       [&](const CallSite& site) { return in_shard(shard, shard_position(site)); });
  // A shard that is empty by chance would fail its job for having tested nothing.
  return own.empty() ? std::vector{sites[shard.index % sites.size()]} : own;
}

std::string selection_flags(const SiteSelection& selection) {
  std::vector<std::string> words;
  for (const std::string& selector : selection.sites) {
    words.insert(words.end(), {"--site", selector});
  }
  for (const std::string& selector : selection.except) {
    words.insert(words.end(), {"--except", selector});
  }
  if (const auto& shard = selection.shard) {
    words.insert(words.end(), {"--shard", concat(shard->index, '/', shard->count)});
  }
  return shell_command(words);
}

}  // namespace cufault
