#include <cufault/launcher/tool_command.hpp>

namespace cufault {

std::optional<std::string> FlagValues::one(const std::string& name) const {
  const std::vector<std::string> values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::vector<std::string> FlagValues::all(const std::string& name) const {
  const auto found = given.find(name);
  return found != given.end() ? found->second : std::vector<std::string>{};
}

std::map<std::string, ToolCommand>& tool_commands() {
  static std::map<std::string, ToolCommand> commands;
  return commands;
}

}  // namespace cufault
