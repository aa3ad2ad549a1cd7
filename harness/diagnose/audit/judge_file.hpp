#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <cufault/diagnose/audit.hpp>
#include <cufault/diagnose/audit_code.hpp>

#include "cuobjdump.hpp"

namespace cufault::audit {

/// The result for the file `bytes`, from the results of its fatbins. A file without kernels has a
/// result only if the driver is too old for its shared runtime. Throws Unreadable.
std::optional<Binary> judge_file(const std::string& path, std::string_view bytes,
                                 const DeviceCode& code, const AuditOptions& options,
                                 const Cuobjdump& cuobjdump);

}  // namespace cufault::audit
