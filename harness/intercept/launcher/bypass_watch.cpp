#include "bypass_watch.hpp"

#include <charconv>
#include <fstream>
#include <sstream>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/intercept/shim_file.hpp>

namespace cufault {
namespace {

namespace fs = std::filesystem;

/// The driver takes longer than the first to start, but a process may end soon after it has made
/// its context.
constexpr Seconds usual_period{0.05};
constexpr Seconds suspect_period{0.003};

fs::path proc_folder(int process) { return concat("/proc/", process); }

/// Empty or cut short if the process ends meanwhile.
std::string read_proc_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::move(text).str();
}

std::vector<int> all_processes() {
  std::vector<int> processes;
  std::error_code unreadable;
  for (fs::directory_iterator entry("/proc", unreadable), last; entry != last;
       entry.increment(unreadable)) {
    const std::string name = entry->path().filename();
    if (int process = 0;
        std::from_chars(name.data(), name.data() + name.size(), process).ec == std::errc{}) {
      processes.push_back(process);
    }
  }
  return processes;
}

/// Nothing if the process has ended. Some kernels have no list of a process's children.
std::optional<int> parent_of_process(int process) {
  const std::string text = read_proc_file(proc_folder(process) / "stat");
  std::istringstream after_name(text.substr(text.rfind(')') + 1));
  char state = 0;
  int parent = 0;
  return after_name >> state >> parent ? std::optional(parent) : std::nullopt;
}

bool mentions(const std::string& maps, std::string_view part) {
  return maps.find(part) != std::string::npos;
}

/// The driver maps this device for each context. Loading libcuda or using NVML does not, and
/// OpenCL does it without CUDA.
bool has_cuda_context(const std::string& maps) {
  return mentions(maps, "/dev/nvidia-uvm") && !mentions(maps, "/libnvidia-opencl.so");
}

}  // namespace

BypassWatch::BypassWatch(const fs::path& shim_folder)
    : counters_(shim_folder.filename() / shim_file::counters / "") {}

Seconds BypassWatch::look(int ancestor) {
  has_suspect_ = false;
  std::map<int, bool> alive;
  for (const int process : all_processes()) {
    if (const std::optional<bool> is_ours = descends_from(ancestor, process)) {
      alive.emplace(process, *is_ours);
      if (*is_ours && !found_) {
        examine(process);
      }
    }
  }
  is_descendant_ = std::move(alive);
  return has_suspect_ ? suspect_period : usual_period;
}

std::optional<bool> BypassWatch::descends_from(int ancestor, int process) const {
  // The ancestor adopts orphans, so the answer for a process never changes.
  while (process != 0 && !is_descendant_.contains(process)) {
    const std::optional<int> parent = parent_of_process(process);
    if (!parent) {
      return std::nullopt;
    }
    if (*parent == ancestor) {
      return true;
    }
    process = *parent;
  }
  return process != 0 && is_descendant_.at(process);
}

void BypassWatch::examine(int process) {
  const fs::path folder = proc_folder(process);
  // Reading the maps locks them, so a process that is reached is left alone until it calls exec,
  // which changes its auxiliary vector.
  const std::pair image{process, read_proc_file(folder / "auxv")};
  if (reached_.contains(image)) {
    return;
  }
  std::error_code ended;
  const fs::path program = read_symlink(folder / "exe", ended);
  // Twice, since an exit or a new mapping during one reading may hide the shim's files.
  for (int reading = 0; reading < 2; ++reading) {
    const std::string maps = read_proc_file(folder / "maps");
    if (mentions(maps, counters_)) {
      reached_.insert(image);
      return;
    }
    if (!has_cuda_context(maps)) {
      has_suspect_ |= mentions(maps, "/libcuda.so") && !mentions(maps, "/shim.so");
      return;
    }
  }
  found_ = concat(program.string(), " (process ", process, ')');
}

}  // namespace cufault
