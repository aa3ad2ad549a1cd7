#pragma once

#include <cstdint>
#include <filesystem>
#include <istream>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cufault {

/// A file's next 64 KiB, or what is left.
std::string read_block(std::istream& file);

/// How strictly two texts are compared.
enum class Match {
  exactly,
  every_line,    ///< Lines may be added, such as a warning.
  number_lines,  ///< And lines that hold no number may change.
};

/// The part of one file, or of standard output, that is the same in every clean run. Text is
/// compared word by word, and timings are never compared. Anything else is compared byte by byte,
/// of which a few may vary, as a timestamp in a header does.
class StableContent {
 public:
  static constexpr std::uintmax_t max_text_bytes = std::uintmax_t{4} << 20U;

  /// The file must outlive this object.
  explicit StableContent(std::filesystem::path first);

  /// Stops comparing whatever is different in this file, which another clean run wrote.
  void learn(const std::filesystem::path& other);

  /// "line 3" or "byte 4096".
  [[nodiscard]] std::optional<std::string> find_difference(const std::filesystem::path& other,
                                                           Match match) const;

  /// Whether anything is left that could be a result. Where numbers vary, only a number could be.
  [[nodiscard]] bool can_judge() const;

  /// Binary data counts as numbers.
  [[nodiscard]] bool has_stable_number() const;

  /// Whether clean runs differed in more than their timings.
  [[nodiscard]] bool varies() const { return varies_; }

 private:
  struct Line {
    std::size_t number = 0;
    std::string text{};
    std::vector<bool> varies{};  ///< For each word.

    [[nodiscard]] bool matches(std::string_view other) const;
    [[nodiscard]] bool has_stable_number() const;
  };

  void learn_text(const std::vector<std::string>& other);

  /// The offsets of the first 8-byte words that differ. A change of size is such a word too.
  [[nodiscard]] std::vector<std::uint64_t> differing_words(
      const std::filesystem::path& other) const;

  std::filesystem::path first_;
  bool is_text_ = false;
  bool varies_ = false;
  bool is_unusable_ = false;
  std::size_t line_count_ = 0;  ///< Of the first file.
  std::vector<Line> lines_;
  bool line_count_varies_ = false;
  std::set<std::uint64_t> varying_words_;
};

}  // namespace cufault
