#pragma once

#include <zlib.h>

#include <memory>
#include <string>
#include <string_view>

#include <cufault/system/input_file.hpp>

namespace cufault {

/// The text of a record's file, which may be compressed with gzip, a piece at a time. It throws
/// std::runtime_error.
class RecordInput {
 public:
  explicit RecordInput(const std::string& path);
  RecordInput(const RecordInput&) = delete;
  RecordInput(RecordInput&&) = delete;
  RecordInput& operator=(const RecordInput&) = delete;
  RecordInput& operator=(RecordInput&&) = delete;
  ~RecordInput() { inflateEnd(&stream_); }

  /// It is valid until the next call, and empty only at the end.
  std::string_view next();

 private:
  std::string_view next_inflated();

  InputFile file_;
  TextInput text_;
  bool is_gzip_ = false;
  z_stream stream_{};
  int status_ = Z_OK;
  std::string block_;
};

}  // namespace cufault
