#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cufault::explain {

/// Gives back the text that a program printed: without colour codes and NULs, with blanks for the
/// no-break spaces of a web page, and with the escapes of JSON and Python strings undone. An
/// escaped line end becomes '\r', so that '\n' still counts the lines of the file.
class LogCleaner {
 public:
  /// `text` must end with what the last call appended.
  void append(std::string_view piece, std::string& text);

 private:
  enum class Mode { plain, backslashes, hex_digits, escape, control_sequence, command };

  void take(char byte, std::string& text);

  void take_plain(char byte, std::string& text);

  /// A run of backslashes counts as one, since a log may have been escaped more than once.
  void take_escaped(char byte, std::string& text);

  void take_hex_digit(char byte, std::string& text);

  Mode mode_ = Mode::plain;
  bool in_string_ = false;  ///< Whether the line has had a quotation mark.
  /// Inside a Windows path, the number of backslashes that make one separator; otherwise 0.
  std::size_t path_separator_ = 0;
  std::size_t backslashes_ = 0;
  std::string hex_escape_;  ///< The escape read so far, as "u00".
};

}  // namespace cufault::explain
