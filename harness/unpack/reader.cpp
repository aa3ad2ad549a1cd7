#include "reader.hpp"

#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <stdexcept>

#include <cufault/base/text.hpp>

namespace cufault {
namespace {

/// libarchive converts a member's name to the thread's locale, and drops it if that fails.
int read_header_as_utf8(archive* handle, archive_entry** entry) {
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous = uselocale(utf8);
  const int status = archive_read_next_header(handle, entry);
  uselocale(previous);
  return status;
}

}  // namespace

ArchiveReader::ArchiveReader(InputFile& file, std::initializer_list<int (*)(archive*)> formats)
    : file_(&file) {
  for (const auto support : formats) {
    support(handle_.get());
  }
  if (archive_read_open(handle_.get(), this, nullptr, read_file, nullptr) != ARCHIVE_OK) {
    fail();
  }
}

std::optional<ArchiveReader::Member> ArchiveReader::next_member() {
  archive_entry* entry = nullptr;
  for (int status = 0; (status = read_header_as_utf8(handle_.get(), &entry)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      fail();
    }
    if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr) {
      const char* const name = archive_entry_pathname(entry);
      return Member{name != nullptr ? name : "?",
                    static_cast<std::size_t>(std::max<la_int64_t>(archive_entry_size(entry), 0))};
    }
  }
  return std::nullopt;
}

std::string_view ArchiveReader::next_piece() {
  const la_ssize_t size = archive_read_data(handle_.get(), block_.data(), block_.size());
  if (size < 0) {
    fail();
  }
  return {block_.data(), static_cast<std::size_t>(size)};
}

bool ArchiveReader::is_compressed() const {
  return archive_filter_code(handle_.get(), 0) != ARCHIVE_FILTER_NONE;
}

la_ssize_t ArchiveReader::read_file(archive* /*handle*/, void* reader, const void** bytes) {
  auto& self = *static_cast<ArchiveReader*>(reader);
  try {
    const std::string_view piece = self.file_->next();
    *bytes = piece.data();
    return static_cast<la_ssize_t>(piece.size());
  } catch (...) {
    self.file_error_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

void ArchiveReader::fail() const {
  if (file_error_) {
    std::rethrow_exception(file_error_);
  }
  const char* const cause = archive_error_string(handle_.get());
  throw std::runtime_error(
      concat("it cannot be unpacked: ", cause != nullptr ? cause : "it is truncated"));
}

}  // namespace cufault
