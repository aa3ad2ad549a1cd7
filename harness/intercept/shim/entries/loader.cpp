// Ties the session to the process: finds the driver and the plan, and hooks the exit.

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <cufault/base/exit_code.hpp>
#include <cufault/intercept/shim_plan.hpp>
#include <cufault/system/input_file.hpp>

#include "entry.hpp"

namespace cufault::shim {
namespace {

/// Null until the program calls the driver.
std::atomic<Session*> opened_session{nullptr};

const char* own_path() {
  static const char* const path = [] {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&own_path), &self);
    return self.dli_fname;
  }();
  return path;
}

// Both take the loader's lock, which is safe only before the program has threads.
[[gnu::constructor]] void resolve_at_load() {
  own_path();
  driver();
}

// Registered after the runtime's and the driver's handlers, so it runs while they still work.
void register_exit_handler() {
  static_cast<void>(std::atexit([] { session().before_exit(); }));
}

// A destructor of the library runs after the program's own, which may still free memory.
[[gnu::destructor]] void close_session() {
  if (Session* const opened = opened_session) {
    opened->after_exit();
  }
}

Session* open_session() {
  const std::filesystem::path folder = std::filesystem::path(own_path()).parent_path();
  try {
    return opened_session = new Session(read_plan(read_text(folder / shim_file::plan, 16)), folder,
                                        register_exit_handler);
  } catch (const std::exception& error) {
    // To go on would be to run without the faults that someone believes are there.
    std::fprintf(stderr, "cufault: cannot read the plan in %s: %s\n", folder.c_str(), error.what());
    std::_Exit(exit_code::unhealthy);
  }
}

}  // namespace

void* find_in_driver(const char* name) {
  void* const library = dlopen(shim_file::driver, RTLD_NOW | RTLD_NOLOAD);
  return library == nullptr ? nullptr : dlsym(library, name);
}

Session& session() {
  static Session* const only = open_session();
  return *only;
}

}  // namespace cufault::shim
