#include "run_flags.hpp"

#include <set>

#include <cufault/base/flag_values.hpp>
#include <cufault/base/text.hpp>
#include <cufault/machine/scheduler.hpp>
#include <cufault/machine/suites.hpp>
#include <cufault/system/host.hpp>

namespace cufault::cli {
namespace {

constexpr int max_repeats = 10'000;
constexpr int max_skips = 1'000'000;

std::vector<Detector> to_detectors(const std::vector<std::string>& names) {
  std::set<Detector> chosen;
  for (const std::string& name : names) {
    if (name == "all") {
      return all_values<Detector>();
    }
    chosen.insert(choice_value<Detector>("--detector", name));
  }
  return chosen.empty() ? std::vector{Detector::plain} : std::vector(chosen.begin(), chosen.end());
}

Selection to_selection(const RunFlags& flags) {
  Selection selection{.globs = flags.globs, .detectors = to_detectors(flags.detectors)};
  if (flags.shard) {
    selection.shard = parse_shard(*flags.shard);
    if (!selection.shard) {
      refuse_value("--shard", "K/N with K from 1 to N", *flags.shard);
    }
  }
  if (flags.max_risk) {
    selection.max_risk = choice_value<Risk>("--max-risk", *flags.max_risk);
  }
  return selection;
}

/// The command that runs one result's case as this run did.
std::string rerun_command(const std::string& program, const RunFlags& flags, const Target& target,
                          const Result& result) {
  std::vector<std::string> words{program, "run", result.info.name};
  const auto add = [&](const char* flag, const std::optional<std::string>& value) {
    if (value) {
      words.insert(words.end(), {flag, *value});
    }
  };
  for (const std::string& suite : flags.suites) {
    if (std::filesystem::path(suite).filename() == result.suite) {
      add("--suite", suite);
    }
  }
  if (result.detector != Detector::plain) {
    add("--detector", std::string(name_of(result.detector)));
  }
  add("--device", target.device);
  add("--driver-dir", flags.target.driver_dir);
  add("--timeout", flags.timeout);
  add("--repeat", flags.repeat);
  if (flags.strict) {
    words.emplace_back("--strict");
  }
  return shell_command(words);
}

RunOptions to_options(const RunFlags& flags) {
  RunOptions options{
      .selection = to_selection(flags),
      .policy = {.strict = flags.strict,
                 .allow_no_gpu = flags.allow_no_gpu || allows_no_gpu(own_environment())}};
  if (flags.jobs) {
    options.jobs = count_value("-j", *flags.jobs, 1, max_jobs);
  }
  if (flags.repeat) {
    options.repeat = count_value("--repeat", *flags.repeat, 1, max_repeats);
  }
  if (flags.max_skips) {
    options.policy.max_skips = count_value("--max-skips", *flags.max_skips, 0, max_skips);
  }
  if (flags.timeout) {
    options.timeout = Seconds(seconds_value("--timeout", *flags.timeout));
  }
  options.suites = locate_suites(flags.suites);
  return options;
}

}  // namespace

std::vector<RunOptions> to_runs(const RunFlags& flags, const StopFlag& stop) {
  RunOptions options = to_options(flags);
  std::vector<RunOptions> runs;
  for (const Target& target : find_targets(flags.target, options.suites.front(), stop)) {
    options.target = target;
    options.rerun_command = [flags, target,
                             program = own_arguments().front()](const Result& result) {
      return rerun_command(program, flags, target, result);
    };
    runs.push_back(options);
  }
  return runs;
}

}  // namespace cufault::cli
