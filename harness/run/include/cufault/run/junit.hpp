#pragma once

#include <string>

#include <cufault/run/run_record.hpp>

namespace cufault {

/// The run as JUnit XML. It shows a failure or an error whenever the exit code is not 0.
std::string junit_xml(const RunRecord& record);

}  // namespace cufault
