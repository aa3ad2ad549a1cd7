#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace cufault {

using TextSink = std::function<void(std::string_view)>;

/// Gives a text that is too long to hold to its argument, a piece at a time.
using TextSource = std::function<void(const TextSink&)>;

/// A file that is checked before the work starts, and written whole or not at all when it ends.
/// Both steps throw std::system_error, with a message that names the path.
class OutputFile {
 public:
  /// "-" is standard output. An existing file is left as it is until write().
  explicit OutputFile(const std::string& path);

  void write(std::string_view contents) const;
  void write_pieces(const TextSource& source) const;

  [[nodiscard]] bool is_standard_output() const { return kind_ == Kind::standard_output; }

  /// False for a device, a pipe or an open descriptor, which write() only adds to.
  [[nodiscard]] bool replaces() const { return kind_ == Kind::regular; }

  /// Whether what one writes would replace, or run into, what the other writes.
  [[nodiscard]] bool collides_with(const OutputFile& other) const;

 private:
  enum class Kind {
    regular,  ///< Replaced by renaming a finished file over it.
    special,  ///< A device, a pipe or an open descriptor: added to, and never replaced.
    standard_output,
  };

  std::string failure_;
  std::filesystem::path path_;
  Kind kind_ = Kind::regular;
};

}  // namespace cufault
