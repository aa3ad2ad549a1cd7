// Works out the completions of a command line.

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/text.hpp>

#include "commands.hpp"

namespace cufault::cli {
namespace {

using Words = std::vector<std::string>;

struct Reply {
  std::string_view shell_adds = "nothing";
  Completions completions{};
};

Completions flags_of(const CLI::App& parser) {
  Completions completions;
  for (const CLI::Option* option : parser.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      completions.push_back(concat("--", name, '\t', option->get_description()));
    }
  }
  return completions;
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
  if (const auto dashes = std::ranges::find(before, "--");
      command.execute_on && dashes != before.end()) {
    return {.shell_adds = dashes + 1 == before.end() ? "programs" : "files"};
  }
  const CLI::Option* const flag =
      before.back().starts_with('-') ? parser.get_option_no_throw(before.back()) : nullptr;
  if (flag != nullptr && flag->get_items_expected_max() > 0) {
    Reply reply = complete_value(command, *flag, before);
    if (flag->get_delimiter() == ',') {
      for (std::string& completion : reply.completions) {
        completion.insert(0, word, 0, word.rfind(',') + 1);
      }
    }
    return reply;
  }
  const auto arguments = parser.get_options(&CLI::Option::get_positional);
  if (word.starts_with('-') || arguments.empty()) {
    return {.completions = flags_of(parser)};
  }
  return complete_value(command, *arguments.front(), before);
}

/// Hundreds of cases are too many to choose from, so their families come first.
Completions families_first(const Completions& completions) {
  std::set<std::string> families;
  for (const std::string& completion : completions) {
    families.insert(completion.substr(0, completion.find_first_of("/\t")));
  }
  const bool has_several = families.size() > 1 && families.size() < completions.size();
  return has_several ? Completions(families.begin(), families.end()) : completions;
}

}  // namespace

std::string complete(const CLI::App& app, std::span<const Subcommand> commands, Words words) {
  std::string word;
  if (!words.empty()) {
    word = words.back();
    words.pop_back();
  }
  Reply reply;
  if (words.empty()) {
    reply.completions = word.starts_with('-') ? flags_of(app) : Completions{};
    for (const Subcommand& each : commands) {
      reply.completions.push_back(each.parser->get_name() + '\t' + each.parser->get_description());
    }
  } else if (const Subcommand* const command = find_command(commands, words.front())) {
    reply = complete_command(*command, words, word);
  }
  std::erase_if(reply.completions, [&](const auto& each) { return !each.starts_with(word); });
  std::string text = concat(reply.shell_adds, '\n');
  for (const std::string& completion : families_first(reply.completions)) {
    text += completion + '\n';
  }
  return text;
}

}  // namespace cufault::cli
