// `cufault completion`, which prints a shell's script.

#include <array>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memory>
#include <string>
#include <string_view>

#include <cufault/base/exit_code.hpp>

#include "commands.hpp"
#include "scripts.hpp"

namespace cufault::cli {
namespace {

enum class Shell : std::uint8_t { bash, zsh, fish };

constexpr auto names_of(Shell /*tag*/) {
  return std::to_array<std::string_view>({"bash", "zsh", "fish"});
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
  const auto print_script = [shell] {
    constexpr std::array scripts{bash_script, zsh_script, fish_script};
    std::cout << scripts.at(static_cast<std::size_t>(choice_value<Shell>("SHELL", *shell)));
    return exit_code::ok;
  };
  return {
      .parser = &command, .execute = print_script, .completions = {{"SHELL", all_names<Shell>}}};
}

}  // namespace cufault::cli
