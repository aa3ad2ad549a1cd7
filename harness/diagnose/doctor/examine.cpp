#include <re2/re2.h>

#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_table.hpp>
#include <cufault/errors/xid_table.hpp>
#include <cufault/model/conclusion.hpp>

#include "checks.hpp"

namespace cufault::doctor {
namespace {

constexpr const char* explain_kernel_log = "sudo dmesg | cufault explain";
constexpr const char* find_nvml = "ldconfig -p | grep libnvidia-ml";

struct Advice {
  Topic topic;
  std::string_view kind;
  const char* cause;
  const char* remedy;
  const char* command = nullptr;
};

/// Each part applies to the checks of that kind that do not have their own.
constexpr auto advice_table = std::to_array<Advice>({
    {Topic::gpu, "prohibited", "Its compute mode is Prohibited.",
     "Unless that is intended, have an administrator set the default mode."},
    {Topic::gpu, "hidden", "",
     "List GPUs that exist, counted from 0, or unset it. Under a scheduler, ask for a GPU "
     "instead."},
    {Topic::gpu, "list_cut_short", "",
     "List only GPUs that exist. A container or a job counts its own from 0.", "nvidia-smi -L"},
    {Topic::driver, "bad_device_list", "", "List each GPU once.", "nvidia-smi -L"},
    {Topic::driver, "missing", "",
     "If this machine has an NVIDIA GPU, install its driver. The CUDA toolkit does not bring one."},
    {Topic::driver, "no_library", "",
     "Start a container with its GPUs, as with docker run --gpus all, and with compute among its "
     "NVIDIA_DRIVER_CAPABILITIES. Outside a container, install the driver's libraries."},
    {Topic::driver, "unanswered", "",
     "If it ran out of time on a node of many GPUs, try a longer --timeout. Otherwise look for the "
     "cause in the kernel log, and reboot.",
     explain_kernel_log},
    {Topic::driver, "nvml_mismatch",
     "The driver was upgraded since the boot, or a libnvidia-ml.so.1 is left from another.",
     "Reboot after an upgrade. Otherwise remove the stale library.", find_nvml},
    {Topic::driver, "nvml_unanswered", "",
     "See whether nvidia-smi does the same. If so, look for the cause in the kernel log, and "
     "reboot.",
     explain_kernel_log},
    {Topic::libcuda, "unloadable",
     "It is damaged or is not a driver. An image that was saved from a container with GPUs has an "
     "empty file in the driver's place.",
     "Remove the file, or reinstall the driver's libraries."},
    {Topic::libcuda, "stale",
     "It is left over from another driver, or from a forward-compatibility package that does not "
     "suit this driver.",
     ""},
    {Topic::libcuda, "bare_stub", "",
     "Stubs are for linking: put their folder on LIBRARY_PATH, not LD_LIBRARY_PATH."},
    {Topic::runtime, "too_new", "A runtime needs a driver of at least its own major version.", ""},
    {Topic::runtime, "no_driver_version", "", "Compare it with the CUDA version in nvidia-smi."},
    {Topic::runtime, "unanswered", "",
     "Look for a damaged libcudart on the loader's path, or try a longer --timeout."},
    {Topic::nvcc, "lacks_gpu", "",
     "Install a toolkit that knows this GPU, and put its nvcc first on PATH."},
    {Topic::nvcc, "older_first",
     "Builds use the older nvcc, and may mix it with the newer toolkit's headers and libraries.",
     ""},
    {Topic::nvcc, "no_version", "", "See why it fails, or try a longer --timeout."},
    {Topic::nvcc, "no_targets", "", "It may be older than the GPU. Use a newer toolkit's nvcc."},
    {Topic::cmake, "unreadable", "", "Fix or remove it, or name other builds with --build-dir."},
    {Topic::mps, "on",
     "Under MPS a fault in one client can end the others, so `cufault run` skips the cases that "
     "fault.",
     ""},
    {Topic::mps, "daemon_not_seen",
     "The daemon runs outside this container, or has died and left its pipe.",
     "Query the daemon. If none answers, programs run without MPS.",
     "echo get_server_list | nvidia-cuda-mps-control"},
    {Topic::mps, "other_pipe", "",
     "To use MPS, set CUDA_MPS_PIPE_DIRECTORY to the daemon's value."},
    {Topic::mps, "no_daemon", "",
     "If MPS is wanted, start its daemon, or mount its folder in the container."},
    {Topic::mig, "no_instance",
     "Under MIG, CUDA can use only instances, and they do not outlive a reboot.",
     "Have an administrator make instances (nvidia-smi mig -cgi PROFILE -C) or turn MIG off "
     "(nvidia-smi -mig 0). A container must be given one."},
    {Topic::mig, "nvml_failed", "",
     "See whether nvidia-smi fails too, and which libnvidia-ml.so.1 the loader finds.", find_nvml},
    {Topic::peers, "no_access",
     "Many GeForce cards lack peer access, as do GPUs of different types or PCIe roots. "
     "Copies between them still work, through the host's memory.",
     "Call cudaDeviceCanAccessPeer before enabling it, and give a job GPUs that are linked.",
     "nvidia-smi topo -m"},
    {Topic::peers, "not_said", "", "See whether nvidia-smi knows how the GPUs are linked.",
     "nvidia-smi topo -m"},
    {Topic::xids, "no_log", "", "", explain_kernel_log},
    {Topic::xids, "short_log", "", "", "sudo journalctl -k | cufault explain"},
});

void fill_in(std::string_view cause, std::string_view remedy, const char* command, Check& check) {
  check.cause = check.cause.empty() ? cause : check.cause;
  check.remedy = check.remedy.empty() ? remedy : check.remedy;
  if (command != nullptr && check.commands.empty()) {
    check.commands = {command};
  }
}

/// `entry` is a row of the error table or of the Xid table.
Check filled_from(const auto& entry, Check check) {
  static const RE2 doctor_advice(R"((^|\. )(?:[^.]|\.\S)*cufault doctor.*?(?:\. |$))");
  std::string remedy(entry.remedy);
  RE2::GlobalReplace(&remedy, doctor_advice, R"(\1)");
  fill_in(entry.cause, remedy.erase(remedy.find_last_not_of(' ') + 1), nullptr, check);
  if (check.remedy.empty()) {
    fill_in("", "Look for the cause in the kernel log.", explain_kernel_log, check);
  }
  check.cases = split(entry.cases, ' ');
  return check;
}

/// The topics that have a check of that status.
std::vector<std::string> topics_with(Status status, const Checks& checks) {
  std::vector<std::string> names;
  for (const Check& check : checks) {
    if (check.status == status && std::ranges::count(names, name_of(check.topic)) == 0) {
      names.emplace_back(name_of(check.topic));
    }
  }
  return names;
}

std::string headline_of(const Checks& checks, Status worst, const Rules& rules) {
  std::vector<std::string> sentences;
  const auto add_sentence = [&](Status status, const char* opening) {
    if (const auto topics = topics_with(status, checks); !topics.empty()) {
      sentences.push_back(concat(opening, ": ", join(topics, ", "), '.'));
    }
  };
  if (worst == Status::no_gpu) {
    sentences.push_back(concat("No GPU.", rules.allow_no_gpu ? "" : no_gpu_advice));
  } else if (worst <= Status::unknown) {
    sentences.emplace_back("No problem found.");
  }
  add_sentence(Status::unhealthy, "Unhealthy");
  add_sentence(Status::problem, "Problems");
  add_sentence(Status::incomplete, "Incomplete");
  if (worst != Status::no_gpu) {
    add_sentence(Status::unknown, "Cannot be checked from here");
  }
  return join(sentences, " ");
}

int exit_code_of(Status status, const Rules& rules) {
  switch (status) {
    case Status::unhealthy: return exit_code::unhealthy;
    case Status::problem: return exit_code::finding;
    case Status::no_gpu: return rules.allow_no_gpu ? exit_code::ok : exit_code::nothing_tested;
    case Status::incomplete: return exit_code::nothing_tested;
    default: return exit_code::ok;
  }
}

}  // namespace

Check explained_by(int error, Check check) {
  // The table attributes a non-sticky error to a program's mistake, and the probe has made none.
  const ErrorFacts* const entry = find_error(error);
  const bool applies = entry != nullptr && entry->effect != ErrorEffect::passing;
  return filled_from(applies ? *entry : ErrorFacts{}, std::move(check));
}

Check explained_by_xid(int xid, Check check) {
  return filled_from(xid_facts(xid), std::move(check));
}

Examination examine(const Facts& facts, const Rules& rules) {
  Examination examination;
  const auto add = [&](Topic topic, Checks checks) {
    for (Check& check : checks) {
      check.topic = topic;
      for (const Advice& advice : advice_table) {
        if (advice.topic == topic && advice.kind == check.kind) {
          fill_in(advice.cause, advice.remedy, advice.command, check);
        }
      }
      examination.worst = std::max(examination.worst, check.status);
      examination.checks.push_back(std::move(check));
    }
  };
  add(Topic::gpu, check_gpus(facts));
  add(Topic::driver, check_driver(facts));
  add(Topic::libcuda, check_libcuda(facts));
  add(Topic::runtime, check_runtimes(facts));
  add(Topic::nvcc, check_nvcc(facts));
  add(Topic::cmake, check_caches(facts));
  add(Topic::mps, check_mps(facts));
  add(Topic::mig, check_mig(facts));
  add(Topic::peers, check_peers(facts));
  add(Topic::xids, check_xids(facts, rules.recent));
  examination.headline = headline_of(examination.checks, examination.worst, rules);
  examination.exit_code = exit_code_of(examination.worst, rules);
  if (examination.exit_code == exit_code::ok &&
      !topics_with(Status::incomplete, examination.checks).empty()) {
    examination.exit_code = exit_code::nothing_tested;  // --allow-no-gpu excuses only the GPU.
  }
  return examination;
}

}  // namespace cufault::doctor
