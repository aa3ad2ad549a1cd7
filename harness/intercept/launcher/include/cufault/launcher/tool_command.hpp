#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <cufault/intercept/tool_finding.hpp>
#include <cufault/launcher/program.hpp>
#include <cufault/record/json_writing.hpp>

// The half of a tool that runs in cufault, and how it becomes a command without knowing the parser.

namespace cufault {

/// All that a tool has to say about a run.
struct ToolReport {
  std::string tool{};  ///< The launcher fills this in, here and in the findings.
  std::string text{};  ///< What it did, as report_line()s. Its findings are printed after it.
  Json json = Json::object();  ///< Its own members of the record.
  std::vector<ToolFinding> findings{};
  /// If this is left as success, a failed finding or a failed program still makes it a failure.
  Conclusion conclusion{};
};

/// The half of a tool that runs in cufault.
class HostTool {
 public:
  HostTool() = default;
  HostTool(const HostTool&) = delete;
  HostTool(HostTool&&) = delete;
  HostTool& operator=(const HostTool&) = delete;
  HostTool& operator=(HostTool&&) = delete;
  virtual ~HostTool() = default;

  /// Adds the settings of the tool's shim half.
  virtual void add_to(ShimPlan& plan) const = 0;

  /// Such a tool goes before the others, which then do not see the calls that it refuses. Under it,
  /// the program may rightly exit with an error.
  [[nodiscard]] virtual bool injects_failures() const { return false; }

  /// The log is already symbolized.
  [[nodiscard]] virtual ToolReport report(const ProgramRun& run) const = 0;
};

struct ToolFlag {
  /// Without dashes, it names the command's arguments, of which there may be any number. Another
  /// tool's command takes each as --NAME ARGUMENT; for a tool with none, it has the switch --NAME.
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
  [[nodiscard]] std::optional<std::string> one(const std::string& name) const {
    return has(name) ? std::optional(all(name).back()) : std::nullopt;
  }
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const {
    return given.contains(name) ? given.at(name) : std::vector<std::string>{};
  }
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
inline std::map<std::string, ToolCommand>& tool_commands() {
  static std::map<std::string, ToolCommand> commands;
  return commands;
}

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
