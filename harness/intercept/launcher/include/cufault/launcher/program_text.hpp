#pragma once

#include <string>

#include <cufault/launcher/program_record.hpp>

// What `inject`, `fence` and `sweep` tell a person.

namespace cufault {

std::string notes_of(const ProgramRecord& record);
std::string inject_text(const InjectRecord& record);
std::string fence_text(const FenceRecord& record);

}  // namespace cufault
