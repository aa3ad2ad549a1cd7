#include "resume.hpp"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <set>

#include <cufault/base/scramble.hpp>
#include <cufault/base/text.hpp>
#include <cufault/record/json_writing.hpp>
#include <cufault/sweep/expected_results.hpp>

namespace cufault {
namespace {

/// Empty if the file cannot be read. A framework's libraries take gigabytes, so this reads only the
/// start, which has the build ID.
std::string file_digest(const std::filesystem::path& path) {
  constexpr int max_blocks = 256;  // 16 MiB.
  std::error_code unreadable;
  StableHash hash;
  hash.add(concat(file_size(path, unreadable), ' '));
  if (unreadable) {
    return "";
  }
  std::ifstream file(path);
  for (int block = 0; block < max_blocks && file; ++block) {
    hash.add(read_block(file));
  }
  return file.is_open() ? hex_digits(hash.value(), 16) : "";
}

void require_same(std::string_view what, const std::string& before, const std::string& now) {
  // As a record has them, since JSON cannot hold every byte.
  if (dump(before) != dump(now)) {
    const auto shown = [](const std::string& text) { return text.empty() ? "none" : text; };
    throw ResumeError(
        concat("the record is of another ", what, " (", shown(before), "; now ", shown(now), ')'));
  }
}

std::string cuda_setting(const SweepRecord& record, const std::string& name) {
  const auto& settings = record.machine.cuda_settings.kept;
  const auto found = settings.find(name);
  return found == settings.end() ? "" : found->second;
}

std::string sorted_flags(SiteSelection selection) {
  std::ranges::sort(selection.sites);
  std::ranges::sort(selection.except);
  return selection_flags(selection);
}

bool is_final(const SiteResult& result, std::optional<Seconds> timeout) {
  const ProgramEnd& end = result.end;
  if (!result.gpu_hang.empty()) {
    return true;
  }
  // Whatever ended the sweep, such as a job's time limit, may have ended this run first.
  const bool was_killed =
      end.ending == ProcessStatus::signalled &&
      (end.code == SIGKILL || end.code == SIGTERM || end.code == SIGINT || end.code == SIGHUP);
  const bool has_more_time = end.hung() && timeout && timeout->count() > end.seconds;
  return result.outcome != SiteClass::not_reached && !was_killed && !has_more_time;
}

}  // namespace

std::vector<ProgramFile> identify_program(const std::filesystem::path& program,
                                          const std::vector<CallSite>& sites) {
  std::vector<ProgramFile> files{{relative_if_below(program), file_digest(program)}};
  std::set<std::string> paths;
  for (const CallSite& site : sites) {
    for (const Frame& frame : site.stack) {
      paths.insert(frame.module.empty() ? frame.file : frame.module);
    }
  }
  paths.erase(files.front().path);
  for (const std::string& path : paths) {
    // A JIT may write its library again, with other bytes.
    if (std::string digest = is_cache(path) ? "" : file_digest(path); !digest.empty()) {
      files.push_back({path, std::move(digest)});
    }
  }
  return files;
}

void require_same_sweep(const SweepRecord& earlier, const SweepRecord& now,
                        const std::filesystem::path& program) {
  require_same("command", shell_command(earlier.command), shell_command(now.command));
  const SweepPolicy& before = earlier.policy;
  require_same("--calls", call_names(before.calls), call_names(now.policy.calls));
  require_same("--refuse", call_names(before.refused), call_names(now.policy.refused));
  require_same("--check", before.check.value_or(""), now.policy.check.value_or(""));
  require_same("isolation", before.isolates_files ? "on" : "off",
               now.policy.isolates_files ? "on" : "off");
  require_same("selection", sorted_flags(earlier.selection), sorted_flags(now.selection));
  // These move an error to another call.
  for (const char* const name : {"CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING"}) {
    require_same(name, cuda_setting(earlier, name), cuda_setting(now, name));
  }
  if (earlier.program_files.empty()) {
    throw ResumeError("the record is from an older cufault, and does not identify its program");
  }
  for (const ProgramFile& file : earlier.program_files) {
    // A library that is gone may have been temporary. If it matters, its sites are gone too.
    const std::string digest =
        file_digest(&file == earlier.program_files.data() ? program.string() : file.path);
    if (!digest.empty() && digest != file.digest) {
      throw ResumeError(concat('\'', file.path, "' has changed since the record was written"));
    }
  }
}

void require_same_gpu(const SweepRecord& earlier, const SweepRecord& now) {
  require_same("GPU", earlier.gpu.facts.name, now.gpu.facts.name);
  if (earlier.machine.driver && now.machine.driver) {
    require_same("driver", *earlier.machine.driver, *now.machine.driver);
  }
}

std::map<std::uint64_t, SiteResult> carry_over(const SweepRecord& earlier,
                                               std::optional<Seconds> timeout,
                                               std::vector<CallSite>& sites) {
  std::map<std::uint64_t, SiteResult> kept;
  std::size_t gone = 0;
  for (SiteResult result : earlier.results) {
    const auto listed = std::ranges::find(sites, result.site.id, &CallSite::id);
    if (listed != sites.end()) {
      result.site = *listed;  // The record has only the top of its stack.
    } else if (result.outcome != SiteClass::not_reached || !result.gpu_hang.empty()) {
      sites.push_back(result.site);
      ++gone;
    }
    if (is_final(result, timeout)) {
      kept.emplace(result.site.id, result);
    }
  }
  if (2 * gone > earlier.results.size()) {
    throw ResumeError(concat("the program no longer reaches ", gone, " of the record's ",
                             count_of(earlier.results.size(), "call site"),
                             ", so its libraries, inputs or environment have changed"));
  }
  return kept;
}

}  // namespace cufault
