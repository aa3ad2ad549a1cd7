#pragma once

#include <string>

#include <cufault/launcher/program_record.hpp>
#include <cufault/record/json_writing.hpp>

namespace cufault {

Json envelope(const std::string& format, const ProgramRecord& record);
Json end_json(const ProgramEnd& end);
Json site_json(const CallSite& site);

/// Adds the site's `source` and `stack`.
Json with_place(Json object, const CallSite& site);

}  // namespace cufault
