#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/unpack/unpack.hpp>

#include "causes.hpp"
#include "readers.hpp"

namespace cufault::labels {

/// The labels of any number of files, in memory that does not grow with that number.
struct Part {
  explicit Part(const Options& options) : tally(options) {}

  /// One file. `is_named` says that it was on the command line.
  Part(Reading reading, const std::string& name, bool is_named, const Options& options);

  /// Throws a CommandError if one has class names and the other has numbers.
  void merge(const Part& other);

  void skip(const FileGroup& files);

  FileCheck check;  ///< Without what the tally has.
  Tally tally;
  Evidence evidence;
  std::uint64_t sample_files = 0;  ///< The files that are one sample each, as a mask is.
  std::uint64_t needs_yolo = 0;    ///< See Reading.
  std::string file_with_names;
  std::string file_with_numbers;
};

/// Reads a file in whichever format it has. In a folder, it returns nothing for a list of images or
/// a record of cufault's.
std::optional<Reading> read_file(const UnpackedFile& file, bool is_named, const Options& options);

/// In lower case, with its dot, and from before any extension of compression.
std::string extension_of(std::string_view path);

/// Reads a file, or the files with labels in a folder or an archive.
Part read_path(const std::string& path, const Options& options);

}  // namespace cufault::labels
