#include <algorithm>
#include <array>

#include <cufault/base/number.hpp>
#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>
#include <cufault/model/environment.hpp>

namespace cufault {
namespace {

// Variables that assign resources (visible devices, MPS, quotas) are not here: they must apply.
constexpr auto neutralised_prefixes = std::to_array<std::string_view>({
    "CUDA_CACHE_DISABLE",
    "CUDA_COREDUMP_",
    "CUDA_DEVICE_MAX_",
    "CUDA_DEVICE_WAITS_ON_EXCEPTION",
    "CUDA_DISABLE_JIT",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_ENABLE_COREDUMP_",
    "CUDA_ENABLE_CPU_COREDUMP_",
    "CUDA_ENABLE_LIGHTWEIGHT_COREDUMP",
    "CUDA_ENABLE_USER_TRIGGERED_COREDUMP",
    "CUDA_FORCE_",
    "CUDA_INJECTION",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_LOG_FILE",
    "CUDA_MANAGED_FORCE_DEVICE_ALLOC",
    "CUDA_MODULE_",
    "CUDA_SCALE_LAUNCH_QUEUES",
});

void overlay(Variables& base, const Variables& top) {
  for (const auto& [name, value] : top) {
    base[name] = value;
  }
}

}  // namespace

std::string describe(const Command& command) {
  std::vector<std::string> words{"env"};
  if (!command.directory.empty()) {
    words.insert(words.end(), {"-C", command.directory});
  }
  for (const std::string& name : command.unset) {
    words.insert(words.end(), {"-u", name});
  }
  for (const auto& [name, value] : command.set) {
    words.push_back(concat(name, '=', value));
  }
  return concat(shell_command(words), ' ', Redactor(command.arguments, {}).shell_line());
}

Variables environment_of(const Command& command, Variables inherited) {
  for (const std::string& name : command.unset) {
    inherited.erase(name);
  }
  overlay(inherited, command.set);
  return inherited;
}

std::string colon_list(const std::string& first, const std::string& second) {
  return concat(first, first.empty() || second.empty() ? "" : ":", second);
}

CudaSettings classify_cuda_settings(const Variables& inherited) {
  CudaSettings settings;
  for (std::pair<std::string, std::string> variable : inherited) {
    variable.second = redact_cuda_variable(variable.first, variable.second);
    const auto is_prefix = [&](std::string_view start) {
      return variable.first.starts_with(start);
    };
    if (std::ranges::any_of(neutralised_prefixes, is_prefix)) {
      settings.neutralised.insert(variable);
    } else if (is_prefix("CUDA_")) {
      settings.kept.insert(variable);
    }
  }
  return settings;
}

Variables variables_for(const CaseInfo& info, Role role, Detector detector) {
  Variables variables{{"CUDA_LOG_FILE", "stderr"}};
  if (!info.alone) {
    // A context with one hardware queue is quicker to make, but its streams take turns.
    variables["CUDA_DEVICE_MAX_CONNECTIONS"] = "1";
  }
  if (detector == Detector::blocking) {
    variables["CUDA_LAUNCH_BLOCKING"] = "1";
  }
  overlay(variables, info.environment);
  if (role == Role::fault) {
    overlay(variables, info.faulty_environment);
  }
  return variables;
}

std::optional<std::string> visible_device(const std::string& device, const Variables& inherited) {
  const auto index = parse_number<std::size_t>(device);
  const auto visible = inherited.find("CUDA_VISIBLE_DEVICES");
  if (visible == inherited.end()) {
    return device;
  }
  const std::vector<std::string> devices = split(visible->second, ',');
  if (index) {
    return *index < devices.size() ? std::optional(devices[*index]) : std::nullopt;
  }
  return std::ranges::count(devices, device) > 0 ? std::optional(device) : std::nullopt;
}

bool allows_no_gpu(const Variables& inherited) {
  const auto allow = inherited.find("CUFAULT_ALLOW_NO_GPU");
  return allow != inherited.end() && allow->second == "1";
}

}  // namespace cufault
