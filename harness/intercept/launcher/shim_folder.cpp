#include <dlfcn.h>
#include <link.h>

#include <fstream>
#include <iterator>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/launcher/shim_folder.hpp>
#include <cufault/model/environment.hpp>
#include <cufault/model/protocol.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/output_file.hpp>

namespace cufault {
namespace {

namespace fs = std::filesystem;

fs::path installed_shim() {
  const fs::path shim = installed_file("shim.so");
  if (std::error_code unreadable; !fs::is_regular_file(shim, unreadable)) {
    throw CommandError(exit_code::unhealthy, concat("this installation lacks ", shim.string()));
  }
  return shim;
}

}  // namespace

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
  if (driver.filename() == installed_shim().filename()) {
    throw CommandError(exit_code::usage, "this already runs under cufault's shim");
  }
  return driver;
}

ShimFolder::ShimFolder(const ShimPlan& plan, const fs::path& real_driver)
    : environment_(plan.environment), real_driver_(real_driver) {
  if (folder().string().find_first_of(" :;$") != std::string::npos) {
    throw CommandError(exit_code::usage,
                       concat("the loader cannot take a path with a space or one of "
                              ":;$ in it, so set TMPDIR to another than ",
                              folder().parent_path()));
  }
  for (const char* const name : {shim_file::shim, "libcuda.so"}) {
    fs::create_symlink(installed_shim(), folder() / name);
  }
  fs::create_symlink(real_driver, folder() / shim_file::driver);
  fs::create_directory(run_folder());
  OutputFile(folder() / shim_file::plan).write(write_plan(plan));
  OutputFile(folder() / shim_file::log).write(protocol::hello());
  fs::create_directory(folder() / shim_file::counters);
}

Variables ShimFolder::variables(Variables inherited) const {
  Variables variables{
      // The first holds even if a script changes the second, which serves dlopen("libcuda.so").
      {"LD_PRELOAD", colon_list(inherited["LD_PRELOAD"], folder() / shim_file::shim)},
      {"LD_LIBRARY_PATH", colon_list(folder(), inherited["LD_LIBRARY_PATH"])},
      // A program built with ASan would refuse any preloaded library.
      {"ASAN_OPTIONS", colon_list("verify_asan_link_order=0", inherited["ASAN_OPTIONS"])},
      {"CUFAULT_RUN_DIR", run_folder()}};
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
