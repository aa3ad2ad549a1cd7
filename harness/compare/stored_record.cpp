#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/compare/stored_record.hpp>

namespace cufault {
namespace {

std::string describe(const StoredObservation& observed) {
  const char* const stickiness = observed.sticky == true ? ", sticky" : ", not sticky";
  return concat(observed.failure, observed.place.empty() ? "" : " at ", observed.place,
                observed.sticky ? stickiness : "");
}

void add_flag(std::vector<std::string>& words, const char* flag, const std::string& value,
              const char* default_value = "") {
  if (!value.empty() && value != default_value) {
    words.insert(words.end(), {flag, value});
  }
}

/// The value for --suite: cufault's own suites are found by name, wherever it is installed.
std::string suite_argument(const StoredRecord& record, const std::string& name) {
  const auto suite = record.suites.find(name);
  const bool by_name =
      suite == record.suites.end() || suite->second.path.empty() ||
      std::filesystem::path(suite->second.path).parent_path().string().ends_with("libexec/cufault");
  return by_name ? name : suite->second.path;
}

}  // namespace

std::shared_ptr<const StoredResults> owning_list(std::vector<StoredResult> results) {
  const auto owner = std::make_shared<std::pair<std::vector<StoredResult>, StoredResults>>();
  owner->first = std::move(results);
  owner->second.assign(owner->first.begin(), owner->first.end());
  return {owner, &owner->second};
}

std::string title_of(const ResultKey& key) {
  return key.detector.empty() || key.detector == "plain"
             ? key.name
             : concat(key.name, " [", key.detector, ']');
}

std::string describe(const StoredResult& result) {
  const bool is_value_case = !result.summary.empty();
  if (is_value_case && result.passed()) {
    return result.summary;
  }
  if (is_value_case || !result.observed) {
    return result.reason.empty() ? result.verdict : concat(result.verdict, ": ", result.reason);
  }
  if (result.verdict == "pass") {
    return describe(*result.observed);
  }
  return concat(result.verdict, ": ", describe(*result.observed),
                result.reason.empty() ? "" : concat(" (", result.reason, ')'));
}

std::string describe_time(const Interval& microseconds) {
  return fmt::format("{:.2f} us [{:.2f}, {:.2f}]", microseconds.median, microseconds.low,
                     microseconds.high);
}

std::string describe(const StoredSelection& selection) {
  std::vector<std::string> words = selection.globs;
  const auto& shard = selection.shard;
  add_flag(words, "--shard", shard ? concat(shard->index, '/', shard->count) : "", "1/1");
  add_flag(words, "--detector", join(selection.detectors, ","), "plain");
  add_flag(words, "--variant", join(selection.variants, ","));
  add_flag(words, "--max-risk", selection.max_risk, "xid");
  return shell_command(words);
}

std::string StoredRecord::fact(const std::string& name) const {
  const auto found = facts.find(name);
  return found == facts.end() ? "" : found->second;
}

std::string StoredRecord::module_version() const {
  return fact(facts.contains("kernel_module") ? "kernel_module" : "driver");
}

std::string rerun_command(const StoredRecord& record, const ResultKey& key) {
  const bool is_run = record.format == Format::run;
  std::vector<std::string> flags;
  add_flag(flags, "--suite", suite_argument(record, key.suite),
           is_run ? "catalogue" : "benchmarks");
  add_flag(flags, "--detector", is_run ? key.detector : "", "plain");
  add_flag(flags, "--device", record.fact("device"));
  add_flag(flags, "--driver-dir", record.fact("driver_dir"));
  add_flag(flags, "--ptxas", record.fact("ptxas_path"));
  for (const std::string& folder : split(record.fact("library_dirs"), ':')) {
    add_flag(flags, "--library-dir", folder);
  }
  if (key.name.starts_with('-')) {
    flags.insert(flags.end(), {"--", key.name});
  } else {
    flags.insert(flags.begin(), key.name);
  }
  return concat("cufault ", is_run ? "run " : "bench ", shell_command(flags));
}

}  // namespace cufault
