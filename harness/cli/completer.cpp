#include "completer.hpp"

#include <algorithm>
#include <set>

#include <cufault/base/text.hpp>

namespace cufault::cli {
namespace {

using Words = std::vector<std::string>;

struct Reply {
  std::string_view shell_adds = "nothing";
  Completions completions{};
};

Completions commands_in(std::span<const Subcommand> commands) {
  Completions completions;
  for (const Subcommand& command : commands) {
    completions.push_back({command.parser->get_name(), command.parser->get_description()});
  }
  return completions;
}

Completions flags_of(const CLI::App& parser) {
  Completions completions;
  for (const CLI::Option* option : parser.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      completions.push_back({"--" + name, option->get_description()});
    }
  }
  return completions;
}

/// The flag that `word` names, if its value must follow.
const CLI::Option* flag_taking_value(const CLI::App& parser, const std::string& word) {
  const CLI::Option* option = word.starts_with('-') ? parser.get_option_no_throw(word) : nullptr;
  return option != nullptr && option->get_items_expected_max() > 0 ? option : nullptr;
}

Reply complete_value(const Subcommand& command, const CLI::Option& option, const Words& before) {
  const std::string name = option.get_name();
  const std::string type = option.get_type_name();
  const bool is_file = type == "FILE" || type == "PATH" || type == "RECORD";
  if (command.completions.contains(name)) {
    return {.shell_adds = is_file ? "files" : "nothing",
            .completions = command.completions.at(name)()};
  }
  if (command.suite_completions.contains(name)) {
    const bool names_suite =
        std::ranges::any_of(before, [](const auto& word) { return word.starts_with("--suite"); });
    return {.completions = names_suite ? Completions{} : command.suite_completions.at(name)()};
  }
  if (option.get_positional() || is_file) {
    return {.shell_adds = "files"};
  }
  return {.shell_adds = type == "DIR" ? "folders" : "nothing"};
}

Reply complete_command(const Subcommand& command, const Words& before, const std::string& word) {
  const CLI::App& parser = *command.parser;
  if (command.execute_on && std::ranges::count(before, "--") > 0) {
    return {.shell_adds =
                std::ranges::find(before, "--") + 1 == before.end() ? "programs" : "files"};
  }
  if (const CLI::Option* flag = flag_taking_value(parser, before.back())) {
    Reply reply = complete_value(command, *flag, before);
    if (flag->get_delimiter() == ',') {
      for (Completion& completion : reply.completions) {
        completion.word.insert(0, word, 0, word.rfind(',') + 1);
      }
    }
    return reply;
  }
  const auto arguments =
      parser.get_options([](const CLI::Option* option) { return option->get_positional(); });
  if (word.starts_with('-') || arguments.empty()) {
    return {.completions = flags_of(parser)};
  }
  return complete_value(command, *arguments.front(), before);
}

Reply complete_line(const CLI::App& app, std::span<const Subcommand> commands, const Words& before,
                    const std::string& word) {
  if (before.empty()) {
    return {.completions = word.starts_with('-') ? flags_of(app) : commands_in(commands)};
  }
  const Subcommand* command = find_command(commands, before.front());
  return command != nullptr ? complete_command(*command, before, word) : Reply{};
}

/// Hundreds of cases are too many to choose from, so their families come first.
Completions families_first(const Completions& completions) {
  std::set<std::string> families;
  for (const Completion& completion : completions) {
    families.insert(completion.word.substr(0, completion.word.find('/')));
  }
  const bool has_several = families.size() > 1 && families.size() < completions.size();
  return has_several ? complete_words({families.begin(), families.end()}) : completions;
}

}  // namespace

std::string complete(const CLI::App& app, std::span<const Subcommand> commands, Words words) {
  std::string word;
  if (!words.empty()) {
    word = words.back();
    words.pop_back();
  }
  Reply reply = complete_line(app, commands, words, word);
  std::erase_if(reply.completions,
                [&](const Completion& completion) { return !completion.word.starts_with(word); });
  std::string text = concat(reply.shell_adds, '\n');
  for (const auto& [candidate, description] : families_first(reply.completions)) {
    text += concat(candidate, description.empty() ? "" : "\t", one_line(description), '\n');
  }
  return text;
}

}  // namespace cufault::cli
