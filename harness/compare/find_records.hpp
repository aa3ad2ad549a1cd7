#pragma once

#include <string>
#include <vector>

#include <cufault/compare/read_record.hpp>

namespace cufault {

struct RecordFile {
  std::string path;
  bool unfinished = false;  ///< In a subfolder `unfinished`, where the cluster scripts work.
};

/// The files among `paths`, and those below the folders that may hold a record, each once. What
/// cannot be searched is added to `unread`.
std::vector<RecordFile> find_records(const std::vector<std::string>& paths,
                                     std::vector<UnreadRecord>& unread);

}  // namespace cufault
