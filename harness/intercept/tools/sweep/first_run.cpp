#include "first_run.hpp"

#include <set>

namespace cufault {

void require_usable_first_run(const SweepRun& first, const GpuStatus& gpu) {
  if (const auto no_gpu = conclude_if_no_gpu(first.log)) {
    stop_sweep(no_gpu->exit_code, no_gpu->reason);
  }
  if (!first.end.succeeded()) {
    stop_sweep(exit_code::usage, "With no fault, the program ", first.end.text,
               last_line_note(first.end.errors), ".");
  }
  if (const auto left_running = conclude_if_left_running(first)) {
    stop_sweep(left_running->exit_code, left_running->reason);
  }
  std::set<std::uint64_t> sites;  // Several processes may list the same site.
  for (const auto& [site] : first.log.all<ListedSite>()) {
    sites.insert(site.id);
  }
  if (sites.empty()) {
    stop_sweep(exit_code::nothing_tested,
               "Nothing was tested: the program made no CUDA call that reached the shim.");
  }
  if (gpu.facts.mps) {
    stop_sweep(exit_code::nothing_tested,
               "Nothing was tested: under MPS, a fault of the program would reach other clients.");
  }
  if (sites.size() > SiteListSettings::max_sites) {
    stop_sweep(exit_code::usage, "The program has more than ", SiteListSettings::max_sites,
               " call sites: sweep a smaller part of it.");
  }
  if (!first.passes_check) {
    stop_sweep(exit_code::usage, "With no fault, the check fails",
               last_line_note(first.check_output), ".");
  }
}

}  // namespace cufault
