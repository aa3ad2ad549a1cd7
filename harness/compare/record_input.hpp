#pragma once

#include <string>
#include <string_view>

#include <cufault/system/input_file.hpp>

namespace cufault {

/// The text of a record's file, which may be compressed, a piece at a time. It throws
/// std::runtime_error.
class RecordInput {
 public:
  explicit RecordInput(const std::string& path);
  RecordInput(const RecordInput&) = delete;
  RecordInput(RecordInput&&) = delete;
  RecordInput& operator=(const RecordInput&) = delete;
  RecordInput& operator=(RecordInput&&) = delete;
  ~RecordInput() = default;

  /// It is valid until the next call, and empty only at the end.
  std::string_view next();

 private:
  InputFile file_;
  InputFile bytes_;
  TextInput text_;
};

}  // namespace cufault
