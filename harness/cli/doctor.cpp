#include <cufault/diagnose/doctor.hpp>

#include "commands.hpp"

namespace cufault::cli {
namespace {

struct DoctorFlags {
  std::vector<std::string> build_dirs;
  doctor::Rules rules;
  Seconds timeout = doctor::default_driver_timeout;
  OutputOption json;
};

std::vector<std::filesystem::path> build_folders(const std::vector<std::string>& named) {
  if (named.empty()) {
    return doctor::find_build_folders(".");
  }
  std::vector<std::filesystem::path> folders;
  for (const std::string& folder : named) {
    const auto found = doctor::find_build_folders(folder);
    if (folder.empty() || found.empty()) {
      refuse_value("--build-dir", "a folder with a CMakeCache.txt", folder);
    }
    folders.insert(folders.end(), found.begin(), found.end());
  }
  return folders;
}

Seconds hours_value(std::string_view flag, std::string_view text) {
  return amount_value(flag, text) * std::chrono::hours(1);
}

int doctor_command(const DoctorFlags& flags) {
  const auto folders = build_folders(flags.build_dirs);
  const auto json = open_output(flags.json);
  const StopFlag& stop = stop_on_interrupt();

  const doctor::Facts facts = doctor::gather(own_environment(), folders, flags.timeout, stop);
  if (stop.raised()) {
    return exit_code::signal_base + stop.signal();
  }
  const doctor::Examination examination = doctor::examine(facts, flags.rules);

  return save_and_print(
      json, [&] { return doctor::examination_json(facts, examination); },
      doctor::examination_text(examination), examination.exit_code);
}

}  // namespace

Subcommand add_doctor(CLI::App& app) {
  const auto flags = std::make_shared<DoctorFlags>();
  CLI::App& command = *app.add_subcommand(
      "doctor", "Check this machine's driver, toolkits and GPUs. Changes nothing");
  const auto option = option_adder(command);
  option("--build-dir", "DIR", flags->build_dirs,
         "A CMake build to check; may be repeated (default: the builds under the current folder)")
      ->allow_extra_args(false);
  option("--since", "HOURS", parsed(flags->rules.recent, hours_value),
         "Only an Xid error this recent is a problem (default: 24)");
  option("--timeout", "SECONDS", parsed(flags->timeout, duration_value),
         "Time limit for each driver query (default: 60)");
  add_allow_no_gpu_flag(command, flags->rules.allow_no_gpu);
  add_json_option(command, flags->json);
  command.footer(R"(Examples:
  cufault doctor
  cufault doctor --build-dir ~/project/build --json doctor.json

Exit codes:
  0 no problem   1 a problem   2 bad usage   3 no GPU, or a check could not be made
  4 the driver or a GPU is unhealthy)");
  return {.parser = &command, .execute = [flags] { return doctor_command(*flags); }};
}

}  // namespace cufault::cli
