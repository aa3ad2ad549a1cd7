#include "bytes.hpp"

#include <string>

#include <cufault/diagnose/audit_code.hpp>

namespace cufault::audit {

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                       const char* what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Unreadable(std::string(what) + " is truncated");
  }
  return bytes.substr(offset, size);
}

}  // namespace cufault::audit
