#include "completer.hpp"

#include <algorithm>
#include <set>

#include <cufault/base/text.hpp>

namespace cufault::cli {
namespace {

using Words = std::vector<std::string>;

struct Answer {
  std::string_view shell_adds = "nothing";
  Offers offers{};
};

Offers commands_in(std::span<const Subcommand> commands) {
  Offers offers;
  for (const Subcommand& command : commands) {
    offers.push_back({command.parser->get_name(), command.parser->get_description()});
  }
  return offers;
}

Offers flags_of(const CLI::App& parser) {
  Offers offers;
  for (const CLI::Option* option : parser.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      offers.push_back({"--" + name, option->get_description()});
    }
  }
  return offers;
}

/// The flag that `word` names, if its value must follow.
const CLI::Option* awaiting_value(const CLI::App& parser, const std::string& word) {
  const CLI::Option* option = word.starts_with('-') ? parser.get_option_no_throw(word) : nullptr;
  return option != nullptr && option->get_items_expected_max() > 0 ? option : nullptr;
}

Answer value_of(const Subcommand& command, const CLI::Option& option, const Words& before) {
  const std::string name = option.get_name();
  const std::string type = option.get_type_name();
  const bool is_file = type == "FILE" || type == "PATH" || type == "RECORD";
  if (command.offers.contains(name)) {
    return {.shell_adds = is_file ? "files" : "nothing", .offers = command.offers.at(name)()};
  }
  if (command.suite_offers.contains(name)) {
    const bool names_suite =
        std::ranges::any_of(before, [](const auto& word) { return word.starts_with("--suite"); });
    return {.offers = names_suite ? Offers{} : command.suite_offers.at(name)()};
  }
  if (option.get_positional() || is_file) {
    return {.shell_adds = "files"};
  }
  return {.shell_adds = type == "DIR" ? "folders" : "nothing"};
}

Answer answer_within(const Subcommand& command, const Words& before, const std::string& word) {
  const CLI::App& parser = *command.parser;
  if (command.execute_on && std::ranges::count(before, "--") > 0) {
    return {.shell_adds =
                std::ranges::find(before, "--") + 1 == before.end() ? "programs" : "files"};
  }
  if (const CLI::Option* flag = awaiting_value(parser, before.back())) {
    Answer answer = value_of(command, *flag, before);
    if (flag->get_delimiter() == ',') {
      for (Offer& offer : answer.offers) {
        offer.word.insert(0, word, 0, word.rfind(',') + 1);
      }
    }
    return answer;
  }
  const auto arguments =
      parser.get_options([](const CLI::Option* option) { return option->get_positional(); });
  if (word.starts_with('-') || arguments.empty()) {
    return {.offers = flags_of(parser)};
  }
  return value_of(command, *arguments.front(), before);
}

Answer answer_to(const CLI::App& app, std::span<const Subcommand> commands, const Words& before,
                 const std::string& word) {
  if (before.empty()) {
    return {.offers = word.starts_with('-') ? flags_of(app) : commands_in(commands)};
  }
  const Subcommand* command = find_command(commands, before.front());
  return command != nullptr ? answer_within(*command, before, word) : Answer{};
}

/// Hundreds of cases are too many to choose from, so their families come first.
Offers families_first(const Offers& offers) {
  std::set<std::string> families;
  for (const Offer& offer : offers) {
    families.insert(offer.word.substr(0, offer.word.find('/')));
  }
  const bool has_several = families.size() > 1 && families.size() < offers.size();
  return has_several ? offer_words({families.begin(), families.end()}) : offers;
}

}  // namespace

std::string complete(const CLI::App& app, std::span<const Subcommand> commands, Words words) {
  std::string word;
  if (!words.empty()) {
    word = words.back();
    words.pop_back();
  }
  Answer answer = answer_to(app, commands, words, word);
  std::erase_if(answer.offers, [&](const Offer& offer) { return !offer.word.starts_with(word); });
  std::string text = concat(answer.shell_adds, '\n');
  for (const auto& [offered, meaning] : families_first(answer.offers)) {
    text += concat(offered, meaning.empty() ? "" : "\t", one_line(meaning), '\n');
  }
  return text;
}

}  // namespace cufault::cli
