#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <cufault/launcher/host_tool.hpp>

// How a tool becomes a command of cufault, without knowing the parser.

namespace cufault {

struct ToolFlag {
  /// Without dashes, it names the command's arguments, of which there may be any number. Another
  /// tool's command takes those as --NAME ARGUMENT; for a tool with none, it has the switch --NAME.
  std::string name{};
  std::string value{};  ///< What the help calls its value. Empty for a switch.
  std::string help{};
  bool is_list = false;                ///< Whether it may be repeated, and split at commas.
  std::vector<std::string> choices{};  ///< For the shell's completion.

  [[nodiscard]] bool is_positional() const { return !name.starts_with('-'); }
};

/// What the user gave, by the flag's name.
struct FlagValues {
  std::map<std::string, std::vector<std::string>> given{};

  [[nodiscard]] bool has(const std::string& name) const { return !all(name).empty(); }
  [[nodiscard]] std::optional<std::string> one(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
};

struct ToolCommand {
  std::string name{};  ///< Its record has the format "cufault-NAME".
  std::string description{};
  std::vector<ToolFlag> flags{};  ///< Besides --timeout, --json and --junit.
  std::string help{};             ///< Follows the flags.
  /// The registration sets this. It throws a CommandError for a bad value.
  std::unique_ptr<HostTool> (*make)(const FlagValues&) = nullptr;
};

/// Every registered command, by name.
std::map<std::string, ToolCommand>& tool_commands();

/// A static object of this type gives cufault the command, which runs `T(flag_values)`.
template <class T>
struct CommandRegistration {
  // NOLINTNEXTLINE(bugprone-exception-escape): with no memory this early, the program should end.
  explicit CommandRegistration(ToolCommand (*describe_command)()) noexcept {
    ToolCommand command = describe_command();
    command.make = [](const FlagValues& flags) -> std::unique_ptr<HostTool> {
      return std::make_unique<T>(flags);
    };
    tool_commands()[command.name] = command;
  }
};

}  // namespace cufault
