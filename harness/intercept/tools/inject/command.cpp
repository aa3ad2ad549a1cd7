// The `inject` command: its arguments and its help.

#include <algorithm>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/inject/rule.hpp>
#include <cufault/launcher/tool_command.hpp>

#include "report.hpp"

namespace cufault {
namespace {

class InjectTool final : public HostTool {
 public:
  explicit InjectTool(const FlagValues& flags) : settings_{flags.all("RULE")} {
    if (settings_.rules.empty() || settings_.rules.size() > max_rules) {
      throw CommandError(exit_code::usage, concat("inject takes from 1 to ", max_rules,
                                                  " rules, such as alloc:nth=2; see --help"));
    }
    takes_requests_ = std::erase(settings_.rules, "on-request") > 0;
    rules_.resize(settings_.rules.size());
    std::ranges::transform(settings_.rules, rules_.begin(), parse_rule);
  }

  void add_to(ShimPlan& plan) const override {
    if (!rules_.empty()) {
      plan.add(settings_);
    }
    if (takes_requests_) {
      plan.add(InjectOnRequestSettings{});
    }
  }

  [[nodiscard]] bool injects_failures() const override { return true; }

  [[nodiscard]] ToolReport report(const ProgramRun& run) const override {
    ToolReport report = inject_report(run, rules_);
    // A program that makes requests is told what fired, and judges that itself.
    if (takes_requests_ && run.log.counters<InjectOnRequestCounters>().requests == 0) {
      report.conclusion = conclude_if_failed(run).value_or(Conclusion{
          exit_code::nothing_tested, "Not tested: the program made no request for 'on-request'."});
    }
    return report;
  }

 private:
  InjectSettings settings_;
  std::vector<Rule> rules_;
  bool takes_requests_ = false;
};

ToolCommand inject_command() {
  return {.name = "inject",
          .description = "Make chosen CUDA calls fail in a program that is not rebuilt",
          .flags = {{.name = "RULE", .help = "CALL or CALL:PART,PART..."}},
          .help = R"(Calls:    init alloc copy launch sync module peer
Which:    kernel=NAME (with *)  size=4000, 1M.. or 1M..2G  to=device|host  site=ID
When:     nth=N  from=N  p=0.01 with seed=N  (default: every matching call)
Effects:  error=NAME|NUMBER|oom|ecc|off-bus|launch-timeout|driver-mismatch
          assert  illegal-address  delay=50ms  flip  nan[=f16|bf16|f32|f64] with at=N, arg=N
          (default: the error that such a call most often gives)

Examples:
  cufault inject alloc:size=1G.. -- python3 train.py
  cufault inject 'launch:kernel=*softmax*,nth=3,assert' -- ./server
  cufault inject sync:p=0.01,seed=7,error=ecc copy:to=host,nth=1,nan -- ./solver

Exit codes:
  0 every rule fired, whatever the program's exit status   1 the program crashed or hung
  2 bad usage   3 a rule never fired, or no GPU   4 an effect failed, or the GPU is unhealthy
  128+N interrupted by signal N)"};
}

const CommandRegistration<InjectTool> inject_registration(inject_command);

}  // namespace

}  // namespace cufault
