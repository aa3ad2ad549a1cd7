#include <memory>

#include <cufault/diagnose/audit.hpp>

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct AuditFlags {
  std::vector<std::string> paths;
  std::optional<std::string> gpu;
  std::optional<std::string> driver;
  std::optional<std::string> cuobjdump;
  bool allow_partial = false;
  OutputOption json;
};

int audit_command(const AuditFlags& flags) {
  const StopFlag& stop = stop_on_interrupt();
  refuse_overwriting(flags.json, flags.paths);
  const auto json = open_output(flags.json);
  const audit::Inputs inputs = audit::find_inputs(flags.paths, stop);
  const audit::AuditOptions options{
      .platform = audit::choose_platform(flags.gpu, flags.driver, stop),
      .allow_partial = flags.allow_partial,
      .cuobjdump = flags.cuobjdump};

  const audit::Audit result = audit::audit_files(inputs, options, stop);

  Conclusion conclusion{audit::exit_code_of(result)};
  save(json, [&] { return audit::audit_json(result); }, conclusion);
  console_beside(json) << audit::audit_text(result);
  return conclusion.exit_code;
}

}  // namespace

Subcommand add_audit(CLI::App& app) {
  const auto flags = std::make_shared<AuditFlags>();
  CLI::App& command =
      *app.add_subcommand("audit", "Tell whether programs and libraries will run on a GPU");
  const auto option = option_adder(command);
  command
      .add_option("BINARY", flags->paths,
                  "Programs, libraries, objects, cubins, fatbins, PTX, or folders of them")
      ->required();
  option("--gpu", "GPU", flags->gpu, "Such as sm_89, 8.9 or L4 (default: the first visible)");
  option("--driver", "VERSION", flags->driver,
         "Such as 535, or a CUDA version (default: this machine's, unless --gpu is given)");
  command.add_flag("--allow-partial", flags->allow_partial,
                   "Pass a file in which only some kernels run");
  option("--cuobjdump", "PATH", flags->cuobjdump,
         "The program that lists device code (default: the one on PATH or under CUDA_HOME)");
  add_json_option(command, flags->json);
  command.footer(R"(Examples:
  cufault audit build/solver
  cufault audit .venv/ --gpu sm_89 --driver 535

Exit codes:
  0 all run, natively or by JIT   1 a file does not run   2 bad usage, or a file cannot be read
  3 no device code, or no GPU to check against   4 no cuobjdump, or the driver is broken)");
  return {.parser = &command, .execute = [flags] { return audit_command(*flags); }};
}

}  // namespace cufault::cli
