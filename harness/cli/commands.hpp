#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "completion_values.hpp"
#include "outputs.hpp"
#include "targets.hpp"

namespace cufault::cli {

/// A user's program and its arguments.
using ProgramWords = std::vector<std::string>;

/// A subcommand, and the function that runs it after parsing and returns the exit code.
struct Subcommand {
  CLI::App* parser;
  std::function<int()> execute{};
  /// In place of `execute`, for a command that runs the program that follows `--`.
  std::function<int(const ProgramWords&)> execute_on{};
  /// Tab completions. An option without an entry completes to files, if it takes any.
  CompletionsByOption completions{};
  /// The same, unless --suite is given: a Tab must not run a user's program to learn its names.
  CompletionsByOption suite_completions{};
};

/// Null if there is none of that name.
inline const Subcommand* find_command(std::span<const Subcommand> commands, std::string_view name) {
  const auto found =
      std::ranges::find(commands, name, [](const auto& each) { return each.parser->get_name(); });
  return found != commands.end() ? &*found : nullptr;
}

Subcommand add_audit(CLI::App& app);
Subcommand add_bench(CLI::App& app);
Subcommand add_completion(CLI::App& app);
Subcommand add_diff(CLI::App& app);
Subcommand add_doctor(CLI::App& app);
Subcommand add_explain(CLI::App& app);
Subcommand add_fleet(CLI::App& app);
Subcommand add_labels(CLI::App& app);
Subcommand add_list(CLI::App& app);
Subcommand add_report(CLI::App& app);
Subcommand add_run(CLI::App& app);
Subcommand add_show(CLI::App& app);
Subcommand add_sweep(CLI::App& app);

/// A command for each tool that has registered one.
std::vector<Subcommand> add_tools(CLI::App& app);

/// Returns a function that adds an option to `command`. `value` is what the help calls its value.
inline auto option_adder(CLI::App& command) {
  return [&command](const char* name, const char* value, auto& target, const char* help) {
    return command.add_option(name, target, help)->type_name(value);
  };
}

inline void add_suite_option(CLI::App& command, std::vector<std::string>& suites) {
  command
      .add_option("--suite", suites, "A suite of your own instead of cufault's; may be repeated")
      ->type_name("PATH")
      ->allow_extra_args(false);
}

inline void add_target_options(CLI::App& command, TargetFlags& flags) {
  const auto option = option_adder(command);
  option("--device", "GPU", flags.device,
         "Index or UUID, or all for one record per GPU (default: the first visible)");
  option("--driver-dir", "DIR", flags.driver_dir, "Try the user-mode driver in DIR");
}

inline void add_allow_no_gpu_flag(CLI::App& command, bool& allowed) {
  command.add_flag("--allow-no-gpu", allowed,
                   "Do not fail if there is no GPU; also CUFAULT_ALLOW_NO_GPU=1");
}

/// The format is named after the command, and the flag replaces only files of that format.
inline void add_output_option(CLI::App& command, OutputOption& option, const std::string& flag,
                              Syntax syntax, const std::string& label) {
  option = {.flag = flag, .format = {"cufault-" + command.get_name(), syntax}, .path = {}};
  command.add_option(flag, option.path, "Write " + label + " to FILE; - is standard output")
      ->type_name("FILE");
}

inline void add_json_option(CLI::App& command, OutputOption& option) {
  add_output_option(command, option, "--json", Syntax::json, "JSON");
}

inline void add_junit_option(CLI::App& command, OutputOption& option) {
  add_output_option(command, option, "--junit", Syntax::junit, "JUnit XML");
}

}  // namespace cufault::cli
