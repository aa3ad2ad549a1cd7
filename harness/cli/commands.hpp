#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include <cufault/base/flag_values.hpp>
#include <cufault/base/selection.hpp>
#include <cufault/model/environment.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/process.hpp>

#include "outputs.hpp"

namespace cufault::cli {

/// A user's program and its arguments.
using ProgramWords = std::vector<std::string>;

/// The words that Tab offers. Each may be followed by a tab character and a description.
using Completions = std::vector<std::string>;

/// A subcommand, and the function that runs it after parsing and returns the exit code.
struct Subcommand {
  CLI::App* parser;
  std::function<int()> execute{};
  /// In place of `execute`, for a command that runs the program that follows `--`.
  std::function<int(const ProgramWords&)> execute_on{};
  /// By the long name of a flag, or the name of an argument. Other options complete to files.
  std::map<std::string, std::function<Completions()>> completions{};
  /// The same, unless --suite is given: Tab must not run a user's program to learn its names.
  std::map<std::string, std::function<Completions()>> suite_completions{};
};

/// Null if there is no command of that name.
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
Subcommand add_fuzz(CLI::App& app);
Subcommand add_labels(CLI::App& app);
Subcommand add_list(CLI::App& app);
Subcommand add_report(CLI::App& app);
Subcommand add_run(CLI::App& app);
Subcommand add_shake(CLI::App& app);
Subcommand add_show(CLI::App& app);
Subcommand add_sweep(CLI::App& app);
Subcommand add_trace(CLI::App& app);

/// A command for each tool that has registered one.
std::vector<Subcommand> add_tools(CLI::App& app);

/// Answers `cufault __complete WORD...`, which the scripts in shells/ run at each Tab. The last of
/// `words` is the unfinished one. The reply's first line says what the shell may add by itself:
/// `files`, `folders`, `programs` or `nothing`. Each further line is a completion.
std::string complete(const CLI::App& app, std::span<const Subcommand> commands,
                     std::vector<std::string> words);

/// The cases of the built-in catalogue.
Completions complete_cases();

/// A target for option_adder() that stores `read(flag, text, limits...)`. The readers are those of
/// flag_values.hpp, whose errors say what the flag takes.
auto parsed(auto& target, auto read, auto... limits) {
  return [&target, read, limits...](std::string_view flag, const std::string& text) {
    target = read(flag, text, limits...);
  };
}

inline Seconds duration_value(std::string_view flag, std::string_view text) {
  return Seconds(seconds_value(flag, text));
}

inline Shard shard_value(std::string_view flag, std::string_view text) {
  const auto shard = parse_shard(text);
  if (!shard) {
    refuse_value(flag, "K/N with K from 1 to N", text);
  }
  return *shard;
}

/// Returns a function that adds an option to `command`. `value` is what the help calls its value.
/// `target` is a variable, or a function of the flag's name and the value's text.
inline auto option_adder(CLI::App& command) {
  return [&command](const std::string& name, const char* value, auto&& target, const char* help) {
    if constexpr (std::invocable<decltype(target), std::string_view, std::string>) {
      const auto store = std::bind_front(target, name.substr(0, name.find(',')));
      return command.add_option_function<std::string>(name, store, help)->type_name(value);
    } else {
      return command.add_option(name, target, help)->type_name(value);
    }
  };
}

inline void add_suite_option(CLI::App& command, std::vector<std::string>& suites) {
  option_adder(command)("--suite", "PATH", suites,
                        "Your own suite, or a built-in one by name; may be repeated")
      ->allow_extra_args(false);
}

inline void add_allow_no_gpu_flag(CLI::App& command, bool& allowed) {
  allowed = allows_no_gpu(own_environment());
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
