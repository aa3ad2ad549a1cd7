#include "gather.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iterator>
#include <optional>
#include <system_error>

#include <cufault/system/host.hpp>
#include <cufault/system/mps.hpp>

#include "files.hpp"
#include "parsers.hpp"

namespace cufault::doctor {
namespace {

namespace fs = std::filesystem;

bool is_mps_daemon(const fs::path& process) {
  std::string name;
  std::getline(std::ifstream(process / "comm"), name);
  return name == "nvidia-cuda-mps";  // Linux keeps 15 characters of nvidia-cuda-mps-control.
}

MpsFacts gather_mps(const Variables& environment) {
  const fs::path pipe = mps_control_pipe(environment);
  std::error_code unreadable;
  return {.pipe = pipe,
          .pipe_is_named = environment.contains(mps_variable),
          .pipe_exists = fs::exists(pipe, unreadable),
          .daemon_seen = std::ranges::any_of(entries_of("/proc", "[0-9]+"), is_mps_daemon)};
}

std::optional<XidHistory> gather_xids() {
  const auto lines = KernelLog(KernelLog::device, KernelLog::From::oldest).new_lines();
  // Like the kernel log's clock, steady_clock starts at boot and pauses during suspend.
  const Seconds uptime = std::chrono::steady_clock::now().time_since_epoch();
  return lines ? xid_history_in(*lines, uptime) : std::nullopt;
}

}  // namespace

Facts gather(const Variables& environment, const std::vector<fs::path>& build_folders,
             Seconds timeout, const StopFlag& stop) {
  const ChildOptions options{environment, timeout, &stop};
  Facts facts{.host = host_name(), .driver = options.ask_probe("driver").driver};
  facts.kernel_module = loaded_kernel_module();  // Only now: the driver's library may load it.
  facts.loader = gather_loader(facts.driver, options);
  facts.nvml = options.ask_probe("cards").nvml;
  if (environment.contains("CUDA_VISIBLE_DEVICES")) {
    facts.visible_devices = environment.at("CUDA_VISIBLE_DEVICES");
  }
  facts.mps = gather_mps(environment);
  facts.nvccs = gather_nvccs(options);
  const probe::Reply loaded = options.ask_probe("runtimes");
  facts.runtimes = loaded.runtimes;
  facts.runtimes_failure = loaded.failure;
  std::ranges::move(gather_python_runtimes(options), std::back_inserter(facts.runtimes));
  std::ranges::transform(build_folders, std::back_inserter(facts.caches), gather_cache);
  facts.xids = gather_xids();
  return facts;
}

}  // namespace cufault::doctor
