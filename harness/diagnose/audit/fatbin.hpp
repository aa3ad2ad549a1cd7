#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include <cufault/diagnose/audit_code.hpp>

// Reads and writes the fatbin container.

namespace cufault::audit {

inline constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";
inline constexpr const char* only_ir_reason =
    "its device code is only IR for link-time optimisation: audit what it is linked into";

bool has_only_ir(const DeviceCode& code);

/// The consecutive fatbins in `bytes`, by offset, except those with no image and no LTO IR.
std::map<std::uint64_t, Fatbin> read_fatbins(std::string_view bytes);

}  // namespace cufault::audit
