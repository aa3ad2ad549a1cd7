#include <dlfcn.h>
#include <link.h>

#include <fstream>
#include <iterator>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/intercept/hang_probe.hpp>
#include <cufault/launcher/follow_format.hpp>
#include <cufault/launcher/shim_folder.hpp>
#include <cufault/model/environment.hpp>
#include <cufault/model/protocol.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/output_file.hpp>
#include <cufault/system/toolkit.hpp>

namespace cufault {

namespace fs = std::filesystem;

namespace {

/// A program built with ASan would refuse any preloaded library.
constexpr const char* asan_allows_preload = "verify_asan_link_order=0";

constexpr const char* python_folder = "python";

/// The text of follow_file::variables.
std::string variables_to_follow(const fs::path& folder, const Variables& planned) {
  std::string text;
  const auto add = [&](const std::string& name, const std::string& value) {
    text += name + '=' + value + '\0';
  };
  add("LD_PRELOAD", folder / shim_file::shim);
  add("LD_PRELOAD", folder / follow_file::library);
  add("ASAN_OPTIONS", asan_allows_preload);
  if (fs::exists(folder / python_folder)) {
    add("PYTHONPATH", folder / python_folder);
  }
  for (const auto& [name, value] : planned) {
    add(name, value);
  }
  return text;
}

}  // namespace

fs::path installed_library(const std::string& name) {
  fs::path library = installed_file(name);
  if (std::error_code unreadable; !fs::is_regular_file(library, unreadable)) {
    throw CommandError(exit_code::unhealthy, "this installation lacks " + library.string());
  }
  return library;
}

fs::path find_real_driver() {
  // Loading the library does not start CUDA, and only the loader knows its whole search order.
  void* const library = dlopen(shim_file::shim, RTLD_LAZY);
  const link_map* loaded = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) {
    throw CommandError(
        exit_code::nothing_tested,
        // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc's keeps a buffer for each thread.
        concat("nothing was tested: there is no NVIDIA driver (", dlerror(), ")"));
  }
  fs::path driver = fs::canonical(loaded->l_name);
  if (driver.filename() == installed_library("shim.so").filename()) {
    throw CommandError(exit_code::usage, "this already runs under cufault's shim");
  }
  return driver;
}

ShimFolder::ShimFolder(ShimPlan plan, const fs::path& real_driver, std::optional<Seconds> timeout)
    : environment_(plan.environment), real_driver_(real_driver), timeout_(timeout) {
  if (folder().string().find_first_of(" :;$") != std::string::npos) {
    throw CommandError(exit_code::usage,
                       concat("the loader cannot take a path with a space or one of "
                              ":;$ in it, so set TMPDIR to a folder other than ",
                              folder().parent_path()));
  }
  if (timeout) {
    const auto deadline = std::chrono::duration_cast<std::chrono::nanoseconds>(
        std::chrono::steady_clock::now().time_since_epoch() + *timeout);
    // First, so that the probe also sees a call that a tool refuses.
    plan.tools.insert(plan.tools.begin(), to_message(HangProbeSettings{deadline.count()}));
  }
  for (const char* const name : {shim_file::shim, "libcuda.so"}) {
    fs::create_symlink(installed_library("shim.so"), folder() / name);
  }
  fs::create_symlink(real_driver, folder() / shim_file::driver);
  fs::create_symlink(installed_library(follow_file::library), folder() / follow_file::library);
  if (!plan.python_startup.empty()) {
    fs::create_directory(folder() / python_folder);
    fs::create_symlink(installed_library(plan.python_startup),
                       folder() / python_folder / "sitecustomize.py");
  }
  OutputFile(folder() / follow_file::variables).write(variables_to_follow(folder(), environment_));
  fs::create_directory(run_folder());
  OutputFile(folder() / shim_file::plan).write(write_plan(plan));
  OutputFile(folder() / shim_file::log).write(protocol::hello());
  fs::create_directory(folder() / shim_file::counters);
}

Variables ShimFolder::variables(Variables inherited) const {
  Variables variables{
      // The preload survives a script that resets the path; the path serves dlopen("libcuda.so").
      {"LD_PRELOAD", colon_list(inherited["LD_PRELOAD"], folder() / shim_file::shim)},
      {"LD_LIBRARY_PATH", colon_list(folder(), inherited["LD_LIBRARY_PATH"])},
      {"ASAN_OPTIONS", colon_list(asan_allows_preload, inherited["ASAN_OPTIONS"])},
      {"CUFAULT_RUN_DIR", run_folder()}};
  if (fs::exists(folder() / python_folder)) {
    variables["PYTHONPATH"] = colon_list(folder() / python_folder, inherited["PYTHONPATH"]);
  }
  variables.insert(environment_.begin(), environment_.end());
  return variables;
}

ShimLog ShimFolder::log() const {
  constexpr std::size_t max_mebibytes = 1024;
  ShimLog log = read_shim_log(read_text(folder() / shim_file::log, max_mebibytes));
  for (const fs::directory_entry& file : fs::directory_iterator(folder() / shim_file::counters)) {
    std::ifstream bytes(file.path());
    log.counter_files[file.path().filename()].assign(std::istreambuf_iterator<char>(bytes), {});
  }
  if (log.counters<LogCounters>().lost_entries > 0) {
    log.errors.emplace_back(
        "the program could not write to cufault's log: it had no descriptor left, or TMPDIR is "
        "full");
  }
  if (log.gpu) {
    log.gpu->libcuda = real_driver_;
  }
  return log;
}

}  // namespace cufault
