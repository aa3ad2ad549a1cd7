#include "log_cleaner.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "log_text.hpp"

namespace cufault::explain {
namespace {

constexpr char escape_byte = '\x1b';
constexpr char bell = '\a';
constexpr std::string_view no_break_space = "\xC2\xA0";

constexpr auto special_bytes = [] {
  std::array<bool, 256> special{};
  for (const char byte : {'\0', '\\', '"', '\'', escape_byte, no_break_space.back()}) {
    special.at(static_cast<unsigned char>(byte)) = true;
  }
  return special;
}();

bool is_special(char byte) { return special_bytes[static_cast<unsigned char>(byte)]; }

bool ends_with_drive(std::string_view text) {
  const std::size_t size = text.size();
  return text.ends_with(':') && size >= 2 && is_letter(text[size - 2]) &&
         (size == 2 || !is_word_character(text[size - 3]));
}

}  // namespace

void LogCleaner::append(std::string_view piece, std::string& text) {
  while (!piece.empty()) {
    if (mode_ != Mode::plain || is_special(piece.front())) {
      take(piece.front(), text);
      piece.remove_prefix(1);
      continue;
    }
    const std::string_view run(piece.begin(), std::ranges::find_if(piece, is_special));
    if (run.find('\n') != std::string_view::npos) {
      in_string_ = false;
      path_separator_ = 0;
    }
    text += run;
    piece.remove_prefix(run.size());
  }
}

void LogCleaner::take(char byte, std::string& text) {
  if (byte == '\0') {
    return;  // This also reads the ASCII in UTF-16 that has no byte order mark.
  }
  const Mode mode = std::exchange(mode_, Mode::plain);
  if (mode == Mode::backslashes) {
    take_escaped(byte, text);
  } else if (mode == Mode::hex_digits) {
    take_hex_digit(byte, text);
  } else if (mode == Mode::plain || byte == '\n' || byte == escape_byte) {
    take_plain(byte, text);
  } else if (mode == Mode::escape && byte == ']') {
    mode_ = Mode::command;
  } else if (mode == Mode::escape && (byte == '[' || byte == '(')) {
    mode_ = Mode::control_sequence;
  } else if (mode == Mode::control_sequence
                 ? byte < '@'
                 : mode == Mode::command && byte != bell && byte != '\\') {
    mode_ = mode;
  }
}

void LogCleaner::take_plain(char byte, std::string& text) {
  if (byte == escape_byte) {
    mode_ = Mode::escape;
  } else if (byte == '\\') {
    mode_ = Mode::backslashes;
    backslashes_ = 1;
  } else if (byte == no_break_space.back() && text.ends_with(no_break_space.front())) {
    text.back() = ' ';
  } else {
    if (byte == '\n' || byte == '"' || byte == '\'') {
      in_string_ = byte != '\n';
      path_separator_ = 0;
    }
    text += byte;
  }
}

void LogCleaner::take_escaped(char byte, std::string& text) {
  if (byte == '\\') {
    ++backslashes_;
    mode_ = Mode::backslashes;
    return;
  }
  if (ends_with_drive(text)) {
    path_separator_ = backslashes_;
  }
  const bool is_in_path = backslashes_ == path_separator_;
  const bool is_escape = in_string_ && !is_in_path;
  if ((byte == 'u' && !is_in_path) || (byte == 'x' && is_escape)) {
    mode_ = Mode::hex_digits;
    hex_escape_ = byte;
  } else if (is_escape && (byte == 'n' || byte == 'r' || byte == 't')) {
    text += byte == 't' ? ' ' : '\r';
  } else {
    if (byte != '"' && byte != '\'' && byte != '/') {
      text += '\\';
    }
    take_plain(byte, text);
  }
}

void LogCleaner::take_hex_digit(char byte, std::string& text) {
  if (std::isxdigit(static_cast<unsigned char>(byte)) == 0) {
    text += '\\' + hex_escape_;
    take_plain(byte, text);
    return;
  }
  hex_escape_ += byte;
  if (hex_escape_.size() <= (hex_escape_.front() == 'u' ? 4 : 2)) {
    mode_ = Mode::hex_digits;
    return;
  }
  int character = 0;
  std::from_chars(hex_escape_.data() + 1, hex_escape_.data() + hex_escape_.size(), character, 16);
  if (character == '\n') {
    text += '\r';
  } else if (character == 0 || character > '~') {
    text += ' ';  // Nothing that we look for is outside ASCII.
  } else {
    take_plain(static_cast<char>(character), text);
  }
}

}  // namespace cufault::explain
