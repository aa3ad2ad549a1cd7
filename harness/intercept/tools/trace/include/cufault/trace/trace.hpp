#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <cufault/intercept/shim_log.hpp>
#include <cufault/system/scratch_folder.hpp>
#include <cufault/trace/messages.hpp>

namespace cufault {

struct TraceOperation {
  std::size_t index = 0;
  std::size_t first_entry = 0;  ///< Among all of the trace's.
  std::span<const TraceEntry> entries{};

  /// Any entry has the operation's own members.
  [[nodiscard]] const TraceEntry& head() const { return entries.front(); }
};

/// What the operations of one site have in common.
struct SiteSummary {
  std::size_t operations = 0;
  std::uint32_t thread = 0;  ///< 0 if there are several.
  /// Sums over what they changed: of the contents, and of each with its place in the order.
  std::uint64_t contents = 0;
  std::uint64_t sequence = 0;
};

/// An entry's size and digest, mixed.
std::uint64_t content_of(const TraceEntry& entry);

/// One run's operations. They lie in a temporary file, so memory grows only with the sites.
class Trace {
 public:
  /// Throws std::system_error.
  Trace();

  /// What a run's processes wrote into that folder, one process after another.
  Trace(const ShimLog& log, const std::filesystem::path& folder);

  /// Takes the sites again, after their stacks have been symbolized.
  void read_sites(const ShimLog& log);
  void add_site(const TraceSite& site);

  void add(const TraceEntry& entry);
  void for_each(const std::function<void(const TraceOperation&)>& visit) const;

  /// By number. An unknown one is empty, as is 0. Each process has its own number for a site.
  [[nodiscard]] const TraceSite& site(std::uint32_t number) const;
  [[nodiscard]] std::uint64_t id_of(std::uint32_t number) const { return site(number).site.id; }
  [[nodiscard]] const std::map<std::uint32_t, TraceSite>& sites() const { return sites_; }

  /// By the site's number.
  [[nodiscard]] const std::map<std::uint32_t, SiteSummary>& summaries() const { return summaries_; }
  [[nodiscard]] std::size_t operations() const { return operations_; }
  [[nodiscard]] std::size_t entries() const { return entries_; }
  [[nodiscard]] std::size_t changes() const { return changes_; }

  /// The changes that reach the host: downloads, and those of managed and pinned memory.
  [[nodiscard]] std::size_t results() const { return results_; }
  [[nodiscard]] std::size_t downloads() const { return downloads_; }

 private:
  std::unique_ptr<ScratchFolder> folder_;
  mutable std::ofstream file_;
  std::map<std::uint32_t, TraceSite> sites_;
  std::map<std::uint32_t, SiteSummary> summaries_;
  std::size_t operations_ = 0;
  std::size_t entries_ = 0;
  std::size_t changes_ = 0;
  std::size_t results_ = 0;
  std::size_t downloads_ = 0;
};

/// The files that a run's processes have written under that prefix, in the order of their numbers.
std::vector<std::filesystem::path> numbered_files(const std::filesystem::path& folder,
                                                  std::string_view prefix);

}  // namespace cufault
