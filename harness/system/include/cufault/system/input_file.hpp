#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

// All of these throw std::runtime_error with a cause that does not name the file.

namespace cufault {

/// The bytes of a file or a pipe, a piece at a time.
class InputFile {
 public:
  /// "-" is standard input.
  explicit InputFile(const std::filesystem::path& path);

  /// Bytes that `source` makes, a piece at a time as next() does. `size` is 0 if it is not known.
  InputFile(std::function<std::string_view()> source, std::size_t size);

  /// The next `count` bytes, or as many as there are, without consuming them.
  std::string_view peek(std::size_t count);

  /// Consumes the next piece, which is valid until the next call. It is empty only at the end.
  std::string_view next();

  /// 0 if it is not known, as for a pipe.
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::string_view pull();

  std::function<std::string_view()> source_;
  std::size_t size_ = 0;
  std::string peeked_;
  std::string given_;  ///< What next() returned of the peeked bytes.
  bool ended_ = false;
};

/// A file's text, as UTF-8 without a byte order mark. UTF-16 is detected by its mark.
class TextInput {
 public:
  explicit TextInput(InputFile& file);

  /// As InputFile::next(). A piece may end anywhere, also inside a character.
  std::string_view next();

  /// Whether the input had invalid UTF-16, which next() skips.
  [[nodiscard]] bool is_damaged() const { return damaged_; }

 private:
  void convert(std::string_view bytes);

  InputFile* file_;
  std::size_t mark_ = 0;  ///< The bytes of a mark that are still to be dropped.
  std::shared_ptr<void> converter_;
  std::string unconverted_;
  std::string text_;
  bool damaged_ = false;
};

/// All of a file's text.
std::string read_text(const std::filesystem::path& path, std::size_t max_mebibytes);

}  // namespace cufault
