#pragma once

#include <archive.h>

#include <cstddef>
#include <exception>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/system/input_file.hpp>

namespace cufault {

/// libarchive's reader over an InputFile. It throws std::runtime_error.
class ArchiveReader {
 public:
  struct Member {
    std::string name;
    std::size_t size = 0;  ///< As declared, or 0.
  };

  /// `formats` are libarchive's archive_read_support_* functions.
  ArchiveReader(InputFile& file, std::initializer_list<int (*)(archive*)> formats);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader(ArchiveReader&&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ArchiveReader& operator=(ArchiveReader&&) = delete;
  ~ArchiveReader() = default;

  /// Moves to the next regular file, if there is one.
  std::optional<Member> next_member();

  /// The current member's bytes, as InputFile::next() gives them.
  std::string_view next_piece();

  [[nodiscard]] bool is_compressed() const;

 private:
  static la_ssize_t read_file(archive* handle, void* reader, const void** bytes);
  [[noreturn]] void fail() const;

  InputFile* file_;
  std::exception_ptr file_error_;  ///< It cannot be thrown through libarchive.
  std::string block_ = std::string(1U << 17U, '\0');
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

}  // namespace cufault
