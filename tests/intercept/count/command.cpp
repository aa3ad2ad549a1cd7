#include <cufault/count/messages.hpp>
#include <cufault/launcher/tool_command.hpp>
#include <cufault/launcher/tool_output.hpp>

namespace cufault {
namespace {

class CountTool final : public HostTool {
 public:
  explicit CountTool(const FlagValues& /*flags*/) {}

  void add_to(ShimPlan& plan) const override { plan.add(CountSettings{}); }

  [[nodiscard]] ToolReport report(const ProgramRun& run) const override {
    const std::uint64_t launches = run.log.counters<CountCounters>().launches;
    return {.text = report_line("launches: ", launches), .json = {{"launches", launches}}};
  }
};

ToolCommand count_command() {
  return {.name = "count", .description = "Count a program's kernel launches"};
}

const CommandRegistration<CountTool> count_registration(count_command);

}  // namespace
}  // namespace cufault
