// The record that `sweep --resume` reads, and writes again.

#include <cufault/compare/read_record.hpp>
#include <cufault/compare/read_sweep.hpp>

#include "fuzz.hpp"

using namespace cufault;

CUFAULT_FUZZ(sweep_record) {
  auto record = fuzz::unless_refused<UnusableFile>(read_sweep, fuzz::MemoryFile(bytes).path());
  if (!record) {
    return;
  }
  record->planned = record->results.size();
  const std::string summary = sweep_summary(*record);
  CUFAULT_INVARIANT(printable(summary) == summary);
  const SweepRecord again = read_sweep(fuzz::MemoryFile(sweep_json(*record)).path());
  CUFAULT_INVARIANT(again.selection == record->selection);
  CUFAULT_INVARIANT(std::ranges::equal(again.results, record->results, {}, &SiteResult::outcome,
                                       &SiteResult::outcome));
}
