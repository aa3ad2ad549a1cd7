#pragma once

#include <functional>
#include <string>

#include <cufault/unpack/unpack.hpp>

namespace cufault {

/// Visits the file at `path`, or each file under that folder, as unpack() does. "-" is standard
/// input, and has that name. A file that cannot be read, and any std::runtime_error of `visit`,
/// becomes a CommandError that names the file. A folder's file is not even opened unless its path
/// `is_wanted`.
void for_each_file(const std::string& path, const UnpackedFileVisitor& visit,
                   const std::function<bool(const std::string&)>& is_wanted = {});

}  // namespace cufault
