#pragma once

#include <string_view>

namespace cufault {

/// The release, as "0.2.0".
std::string_view version();

}  // namespace cufault
