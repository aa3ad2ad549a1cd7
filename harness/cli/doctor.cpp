#include <chrono>
#include <filesystem>
#include <memory>

#include <cufault/base/flag_values.hpp>
#include <cufault/diagnose/doctor.hpp>
#include <cufault/model/environment.hpp>
#include <cufault/system/host.hpp>

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct DoctorFlags {
  std::vector<std::string> build_dirs;
  std::optional<std::string> since;
  std::optional<std::string> timeout;
  bool allow_no_gpu = false;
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

int doctor_command(const DoctorFlags& flags) {
  const Variables environment = own_environment();
  doctor::Rules rules{.allow_no_gpu = flags.allow_no_gpu || allows_no_gpu(environment)};
  if (flags.since) {
    rules.recent = amount_value("--since", *flags.since) * std::chrono::hours(1);
  }
  const Seconds timeout = flags.timeout ? Seconds(seconds_value("--timeout", *flags.timeout))
                                        : doctor::default_driver_timeout;
  const auto folders = build_folders(flags.build_dirs);
  const auto json = open_output(flags.json);
  const StopFlag& stop = stop_on_interrupt();

  const doctor::Facts facts = doctor::gather(environment, folders, timeout, stop);
  if (stop.raised()) {
    return exit_code::signal_base + stop.signal();
  }
  const doctor::Examination examination = doctor::examine(facts, rules);

  Conclusion conclusion{examination.exit_code};
  save(json, [&] { return doctor::examination_json(facts, examination); }, conclusion);
  console_beside(json) << doctor::examination_text(examination);
  return conclusion.exit_code;
}

}  // namespace

Subcommand add_doctor(CLI::App& app) {
  const auto flags = std::make_shared<DoctorFlags>();
  CLI::App& command = *app.add_subcommand(
      "doctor", "Check this machine's driver, toolkits and GPUs; change nothing");
  const auto option = option_adder(command);
  option("--build-dir", "DIR", flags->build_dirs,
         "A CMake build to check; may be repeated (default: those under this folder)")
      ->allow_extra_args(false);
  option("--since", "HOURS", flags->since, "An older Xid is only a note (default: 24)");
  option("--timeout", "SECONDS", flags->timeout, "For each question to the driver (default: 60)");
  add_allow_no_gpu_flag(command, flags->allow_no_gpu);
  add_json_option(command, flags->json);
  command.footer(R"(Examples:
  cufault doctor
  cufault doctor --build-dir ~/project/build --json doctor.json

Exit codes:
  0 no problem   1 a problem   2 bad usage   3 no GPU   4 the driver or a GPU is unhealthy)");
  return {.parser = &command, .execute = [flags] { return doctor_command(*flags); }};
}

}  // namespace cufault::cli
