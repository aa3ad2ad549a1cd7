#include <algorithm>
#include <memory>

#include <cufault/base/flag_values.hpp>
#include <cufault/launcher/program_json.hpp>
#include <cufault/launcher/program_text.hpp>

#include "attached.hpp"

namespace cufault::cli {
namespace {

struct InjectFlags : AttachedFlags {
  std::vector<std::string> rules;
};

int inject_command(const InjectFlags& flags, const ProgramWords& program) {
  if (flags.rules.empty() || flags.rules.size() > max_rules) {
    throw CommandError(exit_code::usage, concat("inject takes from 1 to ", max_rules,
                                                " rules, such as alloc:nth=2; see --help"));
  }
  std::vector<Rule> rules(flags.rules.size());
  std::ranges::transform(flags.rules, rules.begin(), parse_rule);
  const auto test = [&](const AttachedCommand& command, const StopFlag& stop) {
    return inject(command, rules, stop);
  };
  return test_and_report(flags, program, test, inject_text, inject_json);
}

}  // namespace

Subcommand add_inject(CLI::App& app) {
  const auto flags = std::make_shared<InjectFlags>();
  CLI::App& command =
      *app.add_subcommand("inject", "Make chosen CUDA calls fail in a program that is not rebuilt");
  command.add_option("RULE", flags->rules, "CALL or CALL:PART,PART...");
  add_attached_options(command, *flags);
  command.footer(R"(The program and its arguments follow --.

Calls:    init alloc copy launch sync module peer
Which:    kernel=NAME (with *)  size=4000, 1M.. or 1M..2G  to=device|host  site=ID
When:     nth=N  from=N  p=0.01 with seed=N  (default: every one)
Effects:  error=NAME|NUMBER|oom|ecc|off-bus|launch-timeout|driver-mismatch
          assert  illegal-address  delay=50ms  flip  nan[=f16|bf16|f32|f64] with at=N
          (default: the error that such a call most often gives)

Examples:
  cufault inject alloc:size=1G.. -- python3 train.py
  cufault inject 'launch:kernel=*softmax*,nth=3,assert' -- ./server
  cufault inject sync:p=0.01,seed=7,error=ecc copy:to=host,nth=1,nan -- ./solver

Exit codes:
  0 every rule fired, whatever status the program gave   1 it crashed or hung   2 bad usage
  3 a rule never fired, or no GPU   4 an effect failed, or the GPU is unhealthy
  128+N interrupted by signal N)");
  return {.parser = &command,
          .execute_on =
              [flags](const ProgramWords& program) { return inject_command(*flags, program); },
          .offers = {{"RULE", offer_nothing}}};
}

}  // namespace cufault::cli
