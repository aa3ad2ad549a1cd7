#include <cufault/base/flag_values.hpp>
#include <cufault/model/detector_rules.hpp>

#include "standalone.hpp"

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

}  // namespace cufault::detail
