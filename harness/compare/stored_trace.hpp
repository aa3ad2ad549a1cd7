#pragma once

#include <memory>

#include <cufault/compare/change.hpp>
#include <cufault/trace/trace_record.hpp>

#include "json_reading.hpp"

namespace cufault {

/// Completes a trace that has its operations from the rest of its record.
void read_trace(const JsonView& root, KeptTrace& kept);

/// A fleet keeps no trace in memory, so this may read the record again. Throws UnusableFile.
std::shared_ptr<const KeptTrace> trace_of(const StoredRecord& record);

ResultChanges compare_trace_records(const StoredRecord& before, const StoredRecord& after);

}  // namespace cufault
