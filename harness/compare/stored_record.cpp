#include <filesystem>

#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/compare/stored_record.hpp>

namespace cufault {
namespace {

std::string describe(const Outcome& outcome) {
  const char* const aftermath = outcome.sticky == true ? ", sticky" : ", not sticky";
  return concat(outcome.failure, outcome.place.empty() ? "" : " at ", outcome.place,
                outcome.sticky ? aftermath : "");
}

/// What --suite takes for it: cufault's own are known by name, wherever it is installed.
std::string suite_argument(const StoredRecord& record, const std::string& name) {
  const auto suite = record.suites.find(name);
  const bool by_name =
      suite == record.suites.end() || suite->second.path.empty() ||
      std::filesystem::path(suite->second.path).parent_path().string().ends_with("libexec/cufault");
  return by_name ? name : suite->second.path;
}

}  // namespace

std::string title_of(const ResultKey& key) {
  return key.way.empty() || key.way == "plain" ? key.name : concat(key.name, " [", key.way, ']');
}

std::string describe(const StoredResult& result) {
  if (!result.outcome) {
    return result.reason.empty() ? result.verdict : concat(result.verdict, ": ", result.reason);
  }
  if (result.verdict == "pass") {
    return describe(*result.outcome);
  }
  return concat(result.verdict, ": ", describe(*result.outcome),
                result.reason.empty() ? "" : concat(" (", result.reason, ')'));
}

std::string describe_time(const Interval& microseconds) {
  return fmt::format("{:.2f} us [{:.2f}, {:.2f}]", microseconds.median, microseconds.low,
                     microseconds.high);
}

std::string describe(const StoredSelection& selection) {
  std::vector<std::string> words = selection.globs;
  const auto add = [&](const char* flag, const std::string& value, const char* usual) {
    if (!value.empty() && value != usual) {
      words.insert(words.end(), {flag, value});
    }
  };
  const auto& shard = selection.shard;
  add("--shard", shard ? concat(shard->index, '/', shard->count) : "", "1/1");
  add("--detector", join(selection.detectors, ","), "plain");
  add("--variant", join(selection.variants, ","), "");
  add("--max-risk", selection.max_risk, "xid");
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
  const auto add = [&](const char* flag, const std::string& value, const char* usual = "") {
    if (!value.empty() && value != usual) {
      flags.insert(flags.end(), {flag, value});
    }
  };
  add("--suite", suite_argument(record, key.suite), is_run ? "catalogue" : "benchmarks");
  add("--detector", is_run ? key.way : "", "plain");
  add("--device", record.fact("device"));
  add("--driver-dir", record.fact("driver_dir"));
  if (key.name.starts_with('-')) {
    flags.insert(flags.end(), {"--", key.name});
  } else {
    flags.insert(flags.begin(), key.name);
  }
  return concat("cufault ", is_run ? "run " : "bench ", shell_command(flags));
}

}  // namespace cufault
