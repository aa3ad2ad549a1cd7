#pragma once

#include <string>
#include <vector>

#include <cufault/run/matrix.hpp>

namespace cufault {

/// The rows as a table with a blank line after it, or nothing if no case ran.
std::string matrix_text(const std::vector<MatrixRow>& rows);

}  // namespace cufault
