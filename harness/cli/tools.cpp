// The commands of the registered tools, such as `inject` and `fence`. Each runs a user's program
// once, and the program keeps our standard streams.

#include <algorithm>
#include <iostream>
#include <map>
#include <memory>

#include <cufault/base/flag_values.hpp>
#include <cufault/launcher/tool_command.hpp>
#include <cufault/launcher/tool_output.hpp>

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct ToolFlags {
  std::optional<std::string> timeout;
  OutputOption json;
  OutputOption junit;
  /// By tool, and then by the name that the tool knows the flag by.
  std::map<std::string, std::map<std::string, const CLI::Option*>> options;
};

const CLI::Option* add_tool_flag(CLI::App& command, const ToolFlag& flag) {
  if (flag.value.empty() && !flag.is_positional()) {
    return command.add_flag(flag.name, flag.help)->disable_flag_override();
  }
  CLI::Option* const option = command.add_option(flag.name, flag.help);
  option->type_name(flag.is_positional() ? "TEXT" : flag.value);
  if (flag.is_positional() || flag.is_list) {
    option->expected(1, -1)->take_all()->allow_extra_args(flag.is_positional());
  }
  return flag.is_list ? option->delimiter(',') : option;
}

/// Adds the flag by which this command also runs another tool.
void add_other_tool(CLI::App& command, const ToolCommand& other, ToolFlags& flags) {
  const std::string help = concat("Also run ", other.name, " on the program");
  const auto arguments = std::ranges::find_if(other.flags, &ToolFlag::is_positional);
  if (arguments == other.flags.end()) {
    flags.options[other.name][""] =
        add_tool_flag(command, {.name = "--" + other.name, .help = help});
  } else {
    flags.options[other.name][arguments->name] = command.add_option("--" + other.name)
                                                     ->description(help + "; may be repeated")
                                                     ->type_name(arguments->name)
                                                     ->take_all();
  }
}

/// The command's own tool first.
std::vector<NamedTool> chosen_tools(const std::string& own, const ToolFlags& flags) {
  std::vector<NamedTool> tools;
  for (const auto& [name, options] : flags.options) {
    FlagValues values;
    for (const auto& [flag, option] : options) {
      if (option->count() > 0) {
        values.given[flag] = option->results();
      }
    }
    if (name == own || !values.given.empty()) {
      tools.insert(name == own ? tools.begin() : tools.end(),
                   {name, tool_commands().at(name).make(values)});
    }
  }
  return tools;
}

int tool_command(const std::string& name, const ToolFlags& flags, const ProgramWords& program) {
  const std::vector<NamedTool> tools = chosen_tools(name, flags);
  std::optional<Seconds> timeout;
  if (flags.timeout) {
    timeout = Seconds(seconds_value("--timeout", *flags.timeout));
  }
  refuse_overwriting(flags.json, program);
  refuse_overwriting(flags.junit, program);
  const Output json = open_output(flags.json);
  const Output junit = open_output(flags.junit);

  ToolRecord record =
      run_under(tools, program, timeout, output_descriptor(json, junit), stop_on_interrupt());

  std::cerr << tool_text(record);
  save(json, [&] { return tool_json(record); }, record.conclusion);
  save(junit, [&] { return tool_junit(record); }, record.conclusion);
  return record.conclusion.exit_code;
}

Subcommand add_tool(CLI::App& app, const ToolCommand& tool) {
  const auto flags = std::make_shared<ToolFlags>();
  CLI::App& command = *app.add_subcommand(tool.name, tool.description);
  Subcommand added{.parser = &command,
                   .execute_on = [flags, name = tool.name](const ProgramWords& program) {
                     return tool_command(name, *flags, program);
                   }};
  auto& own_options = flags->options[tool.name];
  for (const ToolFlag& flag : tool.flags) {
    own_options[flag.name] = add_tool_flag(command, flag);
    if (flag.is_positional() || !flag.choices.empty()) {
      added.completions[flag.name] = [choices = flag.choices] { return choices; };
    }
  }
  for (const auto& [name, other] : tool_commands()) {
    if (name != tool.name) {
      add_other_tool(command, other, *flags);
    }
  }
  option_adder(command)(
      "--timeout", "SECONDS", flags->timeout,
      "Time limit; on expiry, kill the program and report its stack (default: none)");
  add_json_option(command, flags->json);
  add_junit_option(command, flags->junit);
  command.footer("The program and its arguments follow --.\n\n" + tool.help);
  return added;
}

}  // namespace

std::vector<Subcommand> add_tools(CLI::App& app) {
  std::vector<Subcommand> commands;
  for (const auto& [name, tool] : tool_commands()) {
    commands.push_back(add_tool(app, tool));
  }
  return commands;
}

}  // namespace cufault::cli
