#pragma once

#include <string>

#include <cufault/record/program_record.hpp>

// What `inject`, `fence` and `sweep` tell a person.

namespace cufault {

std::string inject_text(const InjectRecord& record);
std::string fence_text(const FenceRecord& record);

/// `finished` counts the sweep's sites so far, the event's included.
std::string sweep_text(const SweepEvent& event, std::size_t finished);

std::string sweep_summary(const SweepRecord& record);

}  // namespace cufault
