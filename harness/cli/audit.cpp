#include <cufault/diagnose/audit.hpp>

#include "commands.hpp"

namespace cufault::cli {
namespace {

struct AuditFlags {
  std::vector<std::string> paths;
  std::optional<std::string> gpu;
  std::optional<std::string> driver;
  audit::AuditOptions options;
  OutputOption json;
};

int audit_command(const AuditFlags& flags) {
  const Inputs inputs = audit::find_files(flags.paths);
  const StopFlag& stop = stop_on_interrupt();
  const auto json = open_output(flags.json, flags.paths);
  audit::AuditOptions options = flags.options;
  options.platform = audit::choose_platform(flags.gpu, flags.driver, stop);

  const audit::Audit result = audit::audit_files(inputs, options, stop);

  return save_and_print(
      json, [&] { return audit::audit_json(result); }, audit::audit_text(result),
      audit::exit_code_of(result));
}

}  // namespace

Subcommand add_audit(CLI::App& app) {
  const auto flags = std::make_shared<AuditFlags>();
  CLI::App& command =
      *app.add_subcommand("audit", "Tell whether programs and libraries will run on a GPU");
  const auto option = option_adder(command);
  command
      .add_option(
          "BINARY", flags->paths,
          "Programs, libraries, objects, cubins, fatbins, PTX, or wheels, archives or folders")
      ->required();
  option("--gpu", "GPU", flags->gpu,
         "The GPU to check against: sm_89, 8.9 or L4 (default: the first visible)");
  option("--driver", "VERSION", flags->driver,
         "The driver: 535, or a CUDA version (default: this machine's, unless --gpu is given)");
  command.add_flag("--allow-partial", flags->options.allow_partial,
                   "Pass a file in which only some kernels run");
  option("--cuobjdump", "PATH", flags->options.cuobjdump,
         "The program that lists device code (default: the one on PATH or under CUDA_HOME)");
  add_json_option(command, flags->json);
  command.footer(R"(Examples:
  cufault audit build/solver
  cufault audit .venv/ --gpu sm_89 --driver 535

Exit codes:
  0 all run, natively or by JIT   1 a file does not run   2 bad usage, or a file cannot be read
  3 no device code, code that cannot be checked, or no GPU to check against
  4 no cuobjdump, or the driver is broken)");
  return {.parser = &command, .execute = [flags] { return audit_command(*flags); }};
}

}  // namespace cufault::cli
