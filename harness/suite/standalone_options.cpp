#include "standalone_options.hpp"

#include <cufault/base/flag_values.hpp>
#include <cufault/base/text.hpp>
#include <cufault/model/detector_rules.hpp>

namespace cufault::detail {

StandaloneOptions parse_standalone_options(const std::vector<std::string>& arguments) {
  using Action = StandaloneOptions::Action;
  StandaloneOptions options;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& word = *next++;
    const auto value = [&]() -> const std::string& {
      if (next == arguments.end()) {
        throw CommandError(exit_code::usage, word + " needs a value");
      }
      return *next++;
    };
    if (word == "--help" || word == "-h") {
      options.action = Action::help;
    } else if (word == "--list") {
      options.action = Action::list;
    } else if (word == "--ctest-list") {
      options.action = Action::ctest_list;
    } else if (word == "--ctest") {
      options.action = Action::ctest;
      options.globs = {value()};
    } else if (word == "--ctest-summary") {
      options.action = Action::ctest_summary;
    } else if (word == "--ctest-log") {
      options.ctest_log = value();
    } else if (word == "--detector") {
      options.detector = choice_value<Detector>(word, value());
      if (!rules_of(options.detector).tool.empty()) {
        throw CommandError(exit_code::usage,
                           concat("only cufault has the ", name_of(options.detector),
                                  " detector: use cufault run --suite"));
      }
    } else if (word == "--max-risk") {
      options.max_risk = choice_value<Risk>(word, value());
    } else if (word == "--timeout") {
      options.timeout = Seconds(seconds_value(word, value()));
    } else if (word == "--strict") {
      options.policy.strict = true;
    } else if (word == "--allow-no-gpu") {
      options.policy.allow_no_gpu = true;
    } else if (word.starts_with('-')) {
      throw CommandError(exit_code::usage, concat("unknown option ", word, "; see --help"));
    } else {
      options.globs.push_back(word);
    }
  }
  return options;
}

std::string standalone_help(const std::string& program) {
  return concat("A cufault suite. It runs its cases one at a time, each in new processes.\n\n",
                "Usage: ", program, R"( [OPTIONS] [GLOB...]

  --list               print the cases' names; needs no driver
  --detector NAME      plain (the default), blocking or soft
  --max-risk LEVEL     quiet, or xid (the default)
  --timeout SECONDS    for each process (default 30)
  --strict             count an unconfirmed expectation as a failure
  --allow-no-gpu       do not fail if there is no GPU; also CUFAULT_ALLOW_NO_GPU=1

For parallel runs, JSON and JUnit: cufault run --suite )",
                program, '\n');
}

}  // namespace cufault::detail
