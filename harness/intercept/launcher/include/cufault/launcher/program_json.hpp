#pragma once

#include <string>

#include <cufault/launcher/program_record.hpp>
#include <cufault/record/json_writing.hpp>

namespace cufault {

Json envelope(const char* format, const ProgramRecord& record);
Json end_json(const ProgramEnd& end);
Json site_json(const CallSite& site);
Json rule_json(const Rule& rule);

std::string inject_json(const InjectRecord& record);
std::string fence_json(const FenceRecord& record);

}  // namespace cufault
