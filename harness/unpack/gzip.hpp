#pragma once

#include <cufault/system/input_file.hpp>

namespace cufault {

/// libarchive does not verify a gzip file's checksum, and would return damaged data as sound.
InputFile gunzipped(InputFile& file);

}  // namespace cufault
