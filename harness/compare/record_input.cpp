#include "record_input.hpp"

#include <stdexcept>

#include <cufault/base/text.hpp>

namespace cufault {

RecordInput::RecordInput(const std::string& path) : file_(path), text_(file_) {
  const auto compression = compression_of(file_);
  is_gzip_ = compression == "gzip";
  if (compression && !is_gzip_) {
    throw std::runtime_error(concat("it is compressed with ", *compression, ": unpack it first"));
  }
  constexpr int expect_gzip_header = 16;
  status_ = is_gzip_ ? inflateInit2(&stream_, MAX_WBITS + expect_gzip_header) : Z_OK;
}

std::string_view RecordInput::next() {
  const std::string_view piece = is_gzip_ ? next_inflated() : text_.next();
  if (piece.empty() && text_.is_damaged()) {
    throw std::runtime_error("it starts as UTF-16, but is cut short or damaged");
  }
  return piece;
}

std::string_view RecordInput::next_inflated() {
  block_.resize(1U << 16U);
  stream_.next_out = reinterpret_cast<Bytef*>(block_.data());
  stream_.avail_out = static_cast<uInt>(block_.size());
  while (stream_.avail_out == block_.size()) {
    if (stream_.avail_in == 0) {
      const std::string_view bytes = file_.next();
      stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
      stream_.avail_in = static_cast<uInt>(bytes.size());
    }
    if (status_ == Z_STREAM_END && stream_.avail_in == 0) {
      break;
    }
    if (status_ == Z_STREAM_END) {
      inflateReset(&stream_);  // A gzip file may have several members.
    }
    status_ = inflate(&stream_, Z_NO_FLUSH);
    if (status_ != Z_OK && status_ != Z_STREAM_END) {
      throw std::runtime_error("its gzip data is truncated or damaged");
    }
  }
  return {block_.data(), block_.size() - stream_.avail_out};
}

}  // namespace cufault
