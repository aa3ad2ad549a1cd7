#pragma once

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {

/// The flags of a command that runs a program several times, and writes one record of it.
struct RerunFlags {
  bool no_isolation = false;
  OutputOption json;
  OutputOption junit;

  void add_to(CLI::App& command) {
    command.add_flag("--no-isolation", no_isolation, "Let every run write to the real files");
    add_json_option(command, json);
    add_junit_option(command, junit);
  }

  struct Outputs {
    Output json;
    Output junit;
  };

  /// Throws a CommandError as open_output() does, and if the program is given one of the files.
  [[nodiscard]] Outputs open_outputs(const ProgramWords& program) const {
    refuse_overwriting(json, program);
    refuse_overwriting(junit, program);
    return {open_output(json), open_output(junit)};
  }
};

}  // namespace cufault::cli
