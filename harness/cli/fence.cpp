#include <bit>
#include <memory>

#include <cufault/base/flag_values.hpp>
#include <cufault/launcher/program_json.hpp>
#include <cufault/launcher/program_text.hpp>

#include "attached.hpp"

namespace cufault::cli {
namespace {

struct FenceFlags : AttachedFlags {
  std::optional<std::string> side;
  std::optional<std::string> alignment;
  std::optional<std::string> max_extra;
  std::vector<std::string> excepted;
  bool blocking = false;
  bool fails_on_leaks = false;
};

FenceSettings to_settings(const FenceFlags& flags) {
  FenceSettings settings{.blocking = flags.blocking};
  if (flags.side) {
    settings.side = choice_value<FenceSide>("--side", *flags.side);
  }
  if (flags.alignment) {
    settings.alignment = count_value("--align", *flags.alignment, 1, FenceSettings::band_bytes);
    if (!std::has_single_bit(static_cast<unsigned>(settings.alignment))) {
      refuse_value("--align", "a power of two", *flags.alignment);
    }
  }
  if (flags.max_extra) {
    constexpr int most = 1 << 24;
    settings.max_extra_bytes =
        static_cast<std::uint64_t>(count_value("--max-extra", *flags.max_extra, 1, most)) << 20U;
  }
  for (const std::string& text : flags.excepted) {
    settings.excepted_sites.push_back(site_value("--except", text));
  }
  return settings;
}

int fence_command(const FenceFlags& flags, const ProgramWords& program) {
  const FenceSettings settings = to_settings(flags);
  const auto test = [&](const AttachedCommand& command, const StopFlag& stop) {
    return fence(command, settings, flags.fails_on_leaks, stop);
  };
  return test_and_report(flags, program, test, fence_text, fence_json);
}

}  // namespace

Subcommand add_fence(CLI::App& app) {
  const auto flags = std::make_shared<FenceFlags>();
  CLI::App& command = *app.add_subcommand(
      "fence", "Put unmapped pages around a program's device memory, so that overruns fault");
  const auto option = option_adder(command);
  option("--side", "SIDE", flags->side, "end (default) or start: which touches an unmapped page");
  option("--align", "BYTES", flags->alignment, "Of each allocation (default: 512)");
  command.add_flag("--blocking", flags->blocking,
                   "Wait for each kernel and check the slack, to name the one at fault");
  option("--max-extra", "MIB", flags->max_extra,
         "Memory that whole pages may waste (default: a quarter of what is free)");
  option("--except", "SITES", flags->excepted,
         "Leave these allocations out, as an earlier run has advised")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--fail-on-leaks", flags->fails_on_leaks, "Count a leak as a finding");
  add_attached_options(command, *flags);
  command.footer(R"(The program and its arguments follow --.

It does not see reads of the slack that alignment leaves, or overruns within one allocation, as in
a pooling allocator. Each allocation takes whole pages of 2 MiB.

Examples:
  cufault fence -- ./solver
  PYTORCH_NO_CUDA_MEMORY_CACHING=1 cufault fence --blocking -- python3 train.py

Exit codes:
  0 nothing found   1 a fault, a write to the slack, or the program failed   2 bad usage
  3 no GPU, or not all was checked   4 the fence got in the program's way, or the GPU is unhealthy
  128+N interrupted by signal N)");
  return {
      .parser = &command,
      .execute_on = [flags](const ProgramWords& program) { return fence_command(*flags, program); },
      .offers = {{"--side", offer_names<FenceSide>}}};
}

}  // namespace cufault::cli
