#pragma once

#include <cufault/model/request.hpp>

namespace cufault::detail {

/// Answers one request of the harness, in this process.
void serve(const Request& request);

}  // namespace cufault::detail
