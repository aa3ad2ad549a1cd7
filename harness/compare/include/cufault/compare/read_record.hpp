#pragma once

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

/// The file is one that belongs beside records: what `diff` or `fleet` wrote, or accepted changes.
class NotARecord : public UnusableFile {
 public:
  using UnusableFile::UnusableFile;
};

/// Reads a cufault-run or a cufault-bench. Throws UnusableFile.
StoredRecord read_record(const std::string& path);

struct UnreadRecord {
  std::string path;
  std::string message;
};

struct FleetRecords {
  std::vector<StoredRecord> records{};
  std::vector<UnreadRecord> unread{};
};

/// Reads files, and the *.json of folders, on several threads. Each file is read once, however
/// often it is named, and one that is NotARecord is passed over.
FleetRecords read_fleet(const std::vector<std::string>& paths);

}  // namespace cufault
