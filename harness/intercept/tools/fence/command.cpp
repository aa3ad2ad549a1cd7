// The `fence` command: its flags and its help.

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include <cufault/base/flag_values.hpp>
#include <cufault/fence/report.hpp>
#include <cufault/intercept/frameworks.hpp>
#include <cufault/launcher/tool_command.hpp>

namespace cufault {
namespace {

/// Whoever turns a pool off by hand wants each free to be real, so that a use after it faults.
bool has_user_turned_off_pytorchs_pool() {
  const Framework& pytorch = frameworks.front();
  const char* const value = std::getenv(pytorch.variable);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr && std::string_view(value) == pytorch.value;
}

FenceSettings read_fence_flags(const FlagValues& flags) {
  FenceSettings settings{.blocking = flags.has("--blocking"),
                         .reuses = !flags.has("--no-reuse") && !has_user_turned_off_pytorchs_pool(),
                         .dumps_core = !flags.has("--no-core-dump"),
                         .keeps_pools = flags.has("--keep-pools"),
                         .guards = !flags.has("--no-guards"),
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
  if (const auto percent = flags.one("--min-coverage")) {
    settings.min_coverage_percent = count_value("--min-coverage", *percent, 0, 100);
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
  return {
      .name = "fence",
      .description = "Put guard pages around a program's device memory, so that overruns fault",
      .flags = {{.name = "--side",
                 .value = "SIDE",
                 .help = "The side of each allocation next to a guard page: end (default) or start",
                 .choices = all_names<FenceSide>()},
                {.name = "--align",
                 .value = "BYTES",
                 .help = "Least alignment of each allocation (default: 16; cudaMalloc gives 512)"},
                {.name = "--blocking",
                 .help =
                     "Wait for each kernel, so that the program stops at the launch that faults"},
                {.name = "--max-extra",
                 .value = "MIB",
                 .help = "Limit on the memory lost to page rounding (default: 25% of free memory)"},
                {.name = "--except",
                 .value = "SITES",
                 .help =
                     "Do not guard allocations from these site IDs, which an earlier run prints",
                 .is_list = true},
                {.name = "--keep-pools",
                 .help = "Leave memory pools on, and accept that overruns inside them go unseen"},
                {.name = "--min-coverage",
                 .value = "PERCENT",
                 .help = "Exit with 3 if less of the device memory was guarded (default: 50)"},
                {.name = "--no-reuse",
                 .help = "Unmap each freed tensor, which is slow but catches a use after free"},
                {.name = "--no-guards",
                 .help = "Leave memory as it is, and only name the kernel and line of a fault"},
                {.name = "--no-core-dump",
                 .help = "Do not look up a fault's line and thread in a GPU core dump"},
                {.name = "--fail-on-leaks", .help = "Count a leak as a failure"}},
      .help =
          R"(fence turns off the memory pools of PyTorch, CuPy and JAX, and guards each array on its own.
Build kernels with -lineinfo to see the line of a fault.

Examples:
  cufault fence -- ./solver
  cufault fence -- python3 train.py
  cufault fence --inject alloc:nth=3 -- ./solver

Exit codes:
  0 nothing found   1 a fault, a write to a redzone, or the program failed   2 bad usage
  3 no GPU, or checks were incomplete   4 the fence kept the program from working, or the GPU is
  unhealthy   128+N interrupted by signal N)"};
}

const CommandRegistration<FenceTool> fence_registration(fence_command);

}  // namespace

}  // namespace cufault
