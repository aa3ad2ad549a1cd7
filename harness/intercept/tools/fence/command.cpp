// The `fence` command: its flags and its help.

#include <bit>
#include <cstdint>
#include <string>

#include <cufault/base/flag_values.hpp>
#include <cufault/fence/report.hpp>
#include <cufault/launcher/tool_command.hpp>

namespace cufault {
namespace {

FenceSettings read_fence_flags(const FlagValues& flags) {
  FenceSettings settings{.blocking = flags.has("--blocking"),
                         .fails_on_leaks = flags.has("--fail-on-leaks")};
  if (const auto side = flags.one("--side")) {
    settings.side = choice_value<FenceSide>("--side", *side);
  }
  if (const auto bytes = flags.one("--align")) {
    settings.alignment = count_value("--align", *bytes, 1, FenceSettings::max_redzone_bytes);
    if (!std::has_single_bit(static_cast<unsigned>(settings.alignment))) {
      refuse_value("--align", "a power of two", *bytes);
    }
  }
  if (const auto extra = flags.one("--max-extra")) {
    constexpr int max_mebibytes = 1 << 24;
    settings.max_extra_bytes =
        static_cast<std::uint64_t>(count_value("--max-extra", *extra, 1, max_mebibytes)) << 20U;
  }
  for (const std::string& text : flags.all("--except")) {
    settings.excepted_sites.push_back(site_value("--except", text));
  }
  return settings;
}

class FenceTool final : public HostTool {
 public:
  explicit FenceTool(const FlagValues& flags) : settings_(read_fence_flags(flags)) {}

  void add_to(ShimPlan& plan) const override { add_fence_to(plan, settings_); }

  [[nodiscard]] ToolReport report(const ProgramRun& run) const override {
    return fence_report(run, settings_);
  }

 private:
  FenceSettings settings_;
};

ToolCommand fence_command() {
  return {.name = "fence",
          .description = "Put guard pages around a program's device memory, so that overruns fault",
          .flags =
              {{.name = "--side",
                .value = "SIDE",
                .help = "The side of each allocation next to a guard page: end (default) or start",
                .choices = all_names<FenceSide>()},
               {.name = "--align",
                .value = "BYTES",
                .help = "Alignment of each allocation (default: 512)"},
               {.name = "--blocking",
                .help = "Wait for each kernel and check the redzones, to name the kernel at fault"},
               {.name = "--max-extra",
                .value = "MIB",
                .help = "Limit on the memory lost to page rounding (default: 25% of free memory)"},
               {.name = "--except",
                .value = "SITES",
                .help = "Do not guard allocations from these site IDs, which an earlier run prints",
                .is_list = true},
               {.name = "--fail-on-leaks", .help = "Count a leak as a failure"}},
          .help =
              R"(fence does not detect reads of the redzone that alignment leaves, or overruns
within one allocation, as in a pooling allocator. Each allocation takes whole pages of 2 MiB.

Examples:
  cufault fence -- ./solver
  cufault fence --inject alloc:nth=3 -- ./solver
  PYTORCH_NO_CUDA_MEMORY_CACHING=1 cufault fence --blocking -- python3 train.py

Exit codes:
  0 nothing found   1 a fault, a write to a redzone, or the program failed   2 bad usage
  3 no GPU, or checks were incomplete   4 the program used CUDA IPC on guarded memory, or the GPU is
  unhealthy   128+N interrupted by signal N)"};
}

const CommandRegistration<FenceTool> fence_registration(fence_command);

}  // namespace

}  // namespace cufault
