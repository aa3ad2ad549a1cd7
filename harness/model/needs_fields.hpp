#pragma once

namespace cufault::protocol {

/// Cases and benchmarks state their needs in the same fields.
inline constexpr auto needs_fields = [](auto& field, auto& needs) {
  field("gpu", needs.gpu);
  field("capability", needs.capability);
  field("memory", needs.memory);
  field("attribute", needs.attributes);
  field("devices", needs.devices);
};

}  // namespace cufault::protocol
