#pragma once

#include <iostream>
#include <optional>
#include <string>

#include <cufault/base/flag_values.hpp>
#include <cufault/launcher/inject.hpp>

#include "commands.hpp"
#include "outputs.hpp"

// What `inject` and `fence` share: one run of a user's program, which keeps our standard streams.

namespace cufault::cli {

struct AttachedFlags {
  std::optional<std::string> timeout;
  OutputOption json;
};

inline void add_attached_options(CLI::App& command, AttachedFlags& flags) {
  option_adder(command)("--timeout", "SECONDS", flags.timeout,
                        "End the program after that long (default: never)");
  add_json_option(command, flags.json);
}

/// `test` runs the command and gives a record, which the other two render.
template <class Test, class Record>
int test_and_report(const AttachedFlags& flags, const ProgramWords& program, Test test,
                    std::string (*to_text)(const Record&), std::string (*to_json)(const Record&)) {
  AttachedCommand command{.words = program};
  if (flags.timeout) {
    command.timeout = Seconds(seconds_value("--timeout", *flags.timeout));
  }
  refuse_overwriting(flags.json, program);
  const Output json = open_output(flags.json);
  command.output = json.is_standard_output() ? STDERR_FILENO : STDOUT_FILENO;

  Record record = test(command, stop_on_interrupt());

  std::cerr << to_text(record);
  save(json, [&] { return to_json(record); }, record.conclusion);
  return record.conclusion.exit_code;
}

}  // namespace cufault::cli
