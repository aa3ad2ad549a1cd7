#include <array>
#include <iostream>
#include <memory>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/flag_values.hpp>

#include "commands.hpp"
#include "scripts.hpp"

namespace cufault::cli {
namespace {

enum class Shell : std::uint8_t { bash, zsh, fish };

constexpr auto names_of(Shell /*tag*/) {
  return std::to_array<std::string_view>({"bash", "zsh", "fish"});
}

int print_script(const std::string& shell) {
  constexpr std::array scripts{bash_script, zsh_script, fish_script};
  std::cout << scripts.at(static_cast<std::size_t>(choice_value<Shell>("SHELL", shell)));
  return exit_code::ok;
}

}  // namespace

Subcommand add_completion(CLI::App& app) {
  const auto shell = std::make_shared<std::string>();
  CLI::App& command =
      *app.add_subcommand("completion", "Print a shell's script for Tab completion");
  command.add_option("SHELL", *shell, "bash, zsh or fish")->required();
  command.footer(R"(Examples, for ~/.bashrc, ~/.zshrc and config.fish:
  source <(cufault completion bash)
  source <(cufault completion zsh)
  cufault completion fish | source)");
  return {.parser = &command,
          .execute = [shell] { return print_script(*shell); },
          .completions = {{"SHELL", complete_names<Shell>}}};
}

}  // namespace cufault::cli
