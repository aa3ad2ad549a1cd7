#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <cufault/sweep/messages.hpp>
#include <cufault/sweep/stable_content.hpp>

namespace cufault {

/// What one run computed.
struct RunResults {
  using Files = std::map<std::string, std::filesystem::path>;

  std::filesystem::path output{};                 ///< The file that holds its standard output.
  Files files{};                                  ///< By the name that the user knows.
  CopiedBytes all_copies{};                       ///< To the host.
  std::map<std::uint64_t, CopiedBytes> copies{};  ///< The same bytes, by call site.
};

/// How a run's copies to the host compare with those of the clean runs.
enum class CopyMatch {
  same,
  different,
  incomplete,  ///< As after a fallback to the CPU, and as after a failed copy that was ignored.
  unknown,     ///< The clean runs copied nothing, or mostly bytes that vary.
};

/// Whether the file belongs to a compiler's or an interpreter's cache, and so is no result.
bool is_cache(const std::string& path);

/// The results that all clean runs so far agree on.
class ExpectedResults {
 public:
  /// Its files must outlive this object.
  explicit ExpectedResults(const RunResults& first);

  void learn(const RunResults& clean);

  [[nodiscard]] CopyMatch compare_copies(const RunResults& run) const;

  /// Whether the run left out a copy whose bytes differ between clean runs.
  [[nodiscard]] bool skips_varying_copy(const RunResults& run) const;

  /// In the files and standard output: "wrote a different out.csv (line 3)". `results_are_known`
  /// says that the right results are known to have reached the host, so that messages may differ.
  [[nodiscard]] std::optional<std::string> find_difference(const RunResults& run,
                                                           bool results_are_known) const;

  [[nodiscard]] bool has_stable_copies() const;
  [[nodiscard]] bool has_varying_copies() const { return varying_bytes_ > 0; }

  /// Whether the files or standard output have anything stable that could be a result.
  [[nodiscard]] bool has_stable_output() const;

  /// As has_stable_output(), but a message such as "done" does not count.
  [[nodiscard]] bool has_stable_data() const;

  /// Whether some file might hold a result, and varies too much to be compared.
  [[nodiscard]] bool has_uncompared_file() const;

  /// The names of what is compared only in part, or not at all.
  [[nodiscard]] std::vector<std::string> varying_parts() const;

 private:
  /// The run's files, by the names that they had in the first clean run. Files whose names vary are
  /// paired by the pattern of their names, in order.
  [[nodiscard]] RunResults::Files pair_files(const RunResults& run) const;
  [[nodiscard]] bool has_result_file() const;

  StableContent output_;
  std::map<std::string, StableContent> files_;
  std::set<std::string> varying_patterns_;   ///< Of the file names that vary between clean runs.
  std::vector<std::string> unpaired_names_;  ///< Of the files that only some clean runs wrote.
  std::optional<CopiedBytes> all_copies_;
  std::map<std::uint64_t, CopiedBytes> copies_;
  /// Every clean run copies at these sites, but not the same bytes. Each has the number of bytes
  /// that it copies, or 0 if that varies too.
  std::map<std::uint64_t, std::uint64_t> varying_sites_;
  std::uint64_t varying_bytes_ = 0;
};

}  // namespace cufault
