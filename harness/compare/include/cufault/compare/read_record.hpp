#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/compare/stored_record.hpp>

namespace cufault {

/// Names the file and the cause.
class UnusableFile : public CommandError {
 public:
  UnusableFile(const std::string& path, const std::string& cause)
      : CommandError(exit_code::usage, "cannot use '" + path + "': " + cause) {}
};

/// A file that belongs beside records: the output of `diff` or `fleet`, or accepted changes.
class NotARecord : public UnusableFile {
 public:
  using UnusableFile::UnusableFile;
};

/// Calls `read`, and turns a std::runtime_error into an UnusableFile that names `path`.
template <class Read>
auto with_file_name(const std::string& path, Read read) {
  try {
    return read();
  } catch (const UnusableFile&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw UnusableFile(path, error.what());
  }
}

/// Reads a cufault-run, a cufault-bench or a cufault-trace, which may be compressed. Throws
/// UnusableFile.
StoredRecord read_record(const std::string& path);

struct UnreadRecord {
  std::string path;
  std::string message;
};

struct FleetRecords {
  std::vector<StoredRecord> records{};
  std::vector<UnreadRecord> unread{};
};

/// Reads files, and the records in folders and their subfolders, on several threads. Each file is
/// read once, however often it is named. A file that is NotARecord is skipped.
FleetRecords read_fleet(const std::vector<std::string>& paths);

}  // namespace cufault
