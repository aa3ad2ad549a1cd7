#pragma once

#include <optional>
#include <string_view>

#include <cufault/diagnose/audit_code.hpp>

// Finds the fatbins in an ELF file or a static archive.

namespace cufault::audit {

/// All relocatable code goes into `link_inputs`, whether or not anything links it.
DeviceCode read_elf(std::string_view bytes);

DeviceCode read_archive(std::string_view bytes);

/// The target and toolkit of a whole cubin in the format of CUDA 12 and before, from its header.
std::optional<Contents> describe_old_cubin(std::string_view bytes);

}  // namespace cufault::audit
