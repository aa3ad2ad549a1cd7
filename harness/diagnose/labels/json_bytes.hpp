#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <string_view>

#include <cufault/base/text.hpp>

#include "readers.hpp"

namespace cufault::labels {

/// Gives a text to nlohmann/json a byte at a time, and counts the lines, which its SAX does not.
class JsonBytes {
 public:
  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    JsonBytes* bytes = nullptr;  ///< Null at the end.

    char operator*() const { return bytes->piece_.front(); }
    Iterator& operator++() {
      bytes->advance();
      return *this;
    }
    bool operator==(const Iterator& other) const { return is_at_end() == other.is_at_end(); }
    [[nodiscard]] bool is_at_end() const { return bytes == nullptr || !bytes->has_more(); }
  };

  explicit JsonBytes(Text& text) : text_(&text) {}

  /// False at the end of the text.
  bool skip_spaces() {
    while (has_more() &&
           std::string_view(" \t\r\n").find(piece_.front()) != std::string_view::npos) {
      advance();
    }
    end_token();
    return has_more();
  }

  /// The parser keeps all that it has read since the last string or number. Call this after each.
  void end_token() { token_size_ = 0; }

  /// The last byte that was read, and its line.
  [[nodiscard]] char last() const { return last_; }
  [[nodiscard]] std::uint64_t line() const { return line_; }

 private:
  static constexpr std::size_t max_token_size = std::size_t{64} << 20U;

  bool has_more() {
    if (piece_.empty()) {
      piece_ = text_->next();
      // The parser would take a NUL for the end, and skip what follows.
      if (piece_.find('\0') != std::string_view::npos) {
        throw std::runtime_error(concat("its JSON has NUL bytes, after line ", line_));
      }
    }
    return !piece_.empty();
  }

  void advance() {
    const char next = piece_.front();
    line_ += last_ == '\n' || (last_ == '\r' && next != '\n') ? 1U : 0U;
    last_ = next;
    piece_.remove_prefix(1);
    if (++token_size_ > max_token_size) {
      throw std::runtime_error(concat("a JSON value on line ", line_,
                                      " is longer than the limit of ", mebibytes(max_token_size)));
    }
  }

  Text* text_;
  std::string_view piece_;
  std::uint64_t line_ = 1;
  std::size_t token_size_ = 0;
  char last_ = 0;
};

}  // namespace cufault::labels
