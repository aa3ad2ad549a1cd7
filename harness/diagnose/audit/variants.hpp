#pragma once

#include <set>
#include <string>
#include <vector>

#include <cufault/diagnose/audit.hpp>

namespace cufault::audit {

/// Some packages ship a file once for each CUDA, as cu12/ops.so and cu13/ops.so, and choose at run
/// time. Sets `alternative` on each that does not run and has a sibling that does, unless the
/// command line named it.
void find_alternatives(std::vector<Binary>& binaries, const std::set<std::string>& named);

}  // namespace cufault::audit
