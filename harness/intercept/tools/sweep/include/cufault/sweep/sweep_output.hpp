#pragma once

#include <string>
#include <vector>

#include <cufault/model/details.hpp>
#include <cufault/sweep/sweep_record.hpp>

namespace cufault {

/// What a person needs to understand a site's outcome and to reproduce it.
std::vector<Detail> details_of(const SiteResult& result);

/// `finished` counts the sweep's sites so far, the event's included.
std::string sweep_text(const SweepEvent& event, std::size_t finished);

std::string sweep_summary(const SweepRecord& record);

/// A "cufault-sweep" document.
std::string sweep_json(const SweepRecord& record);

std::string junit_xml(const SweepRecord& record);

}  // namespace cufault
