#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

#include <cufault/system/input_file.hpp>

// Compressed files and archives, read as streams. Formats are known by their contents, not by their
// names. Reading throws std::runtime_error with a cause that does not name the file.

namespace cufault {

/// The bytes of `file` without gzip, bzip2, xz or zstd. `file` must outlive the result.
InputFile decompressed(InputFile& file);

/// Whether it starts as a zip or tar file.
bool is_archive(InputFile& file);

struct UnpackedFile {
  std::string name;  ///< For a member of an archive, as "logs.tar.gz/node1/rank0.log".
  bool is_member = false;
  InputFile* bytes = nullptr;  ///< Decompressed. They need not be read to the end.
};

struct UnpackOptions {
  /// A file may unpack to `free_bytes`, and `max_ratio` bytes more for each of its own. Real data
  /// stays below that, and a file that is made to exhaust the machine reaches it in seconds.
  std::size_t free_bytes = std::size_t{1} << 30U;
  std::size_t max_ratio = 200;
  std::size_t max_depth = 4;  ///< Of archives in archives.
  /// Whether a member of this name is unpacked in its turn, or visited as it is.
  std::function<bool(const std::string&)> unpacks_member = [](const std::string&) { return true; };
  /// Opens the same bytes again, if they are not a pipe's. A file that grows faster than
  /// `max_ratio` is then measured by unpacking it alone, so that its refusal does not wait for a
  /// slow visitor.
  std::function<InputFile()> reopen = {};
};

/// A std::runtime_error while a file or a member was being read or visited.
class UnpackError : public std::runtime_error {
 public:
  UnpackError(std::string name, const std::string& cause)
      : std::runtime_error(cause), name_(std::move(name)) {}

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
};

using UnpackedFileVisitor = std::function<void(const UnpackedFile&)>;

/// Visits `file`, or if it is a zip or tar archive, each regular file in it, in the archive's
/// order. Throws UnpackError, and lets a CommandError pass.
void unpack(InputFile& file, const std::string& name, const UnpackedFileVisitor& visit,
            const UnpackOptions& options = {});

}  // namespace cufault
