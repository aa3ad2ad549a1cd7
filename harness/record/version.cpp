#include <cufault/record/version.hpp>

namespace cufault {

std::string_view version() { return CUFAULT_VERSION; }

}  // namespace cufault
