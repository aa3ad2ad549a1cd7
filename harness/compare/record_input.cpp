#include "record_input.hpp"

#include <stdexcept>

#include <cufault/unpack/unpack.hpp>

namespace cufault {

RecordInput::RecordInput(const std::string& path)
    : file_(path), bytes_(decompressed(file_)), text_(bytes_) {
  if (is_archive(bytes_)) {
    throw std::runtime_error("it is an archive: unpack it first");
  }
}

std::string_view RecordInput::next() {
  const std::string_view piece = text_.next();
  if (piece.empty() && text_.is_damaged()) {
    throw std::runtime_error("it starts as UTF-16, but is cut short or damaged");
  }
  return piece;
}

}  // namespace cufault
