// A preloaded library that keeps the shim in the driver's place throughout a program: in a child
// that is given another environment, and where the driver is opened by another name.

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/intercept/shim_file.hpp>
#include <cufault/launcher/exec_variants.hpp>
#include <cufault/launcher/follow_format.hpp>

// NOLINTBEGIN(concurrency-mt-unsafe): the functions that these replace read the environment too.
namespace cufault::preload {
namespace {

struct Needs {
  std::string driver;
  std::vector<std::string> variables;  ///< As NAME=VALUE.
};

/// Never destroyed, since a program may start another as it exits.
const Needs& needs() {
  static const Needs* const only = [] {
    const std::string folder = library_folder(reinterpret_cast<void*>(&needs)) + '/';
    auto* const found = new Needs{folder + shim_file::driver, {""}};
    const std::string path = folder + follow_file::variables;
    const long file = kernel(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_CLOEXEC);
    std::array<char, 4096> buffer{};
    for (long size = 0; (size = kernel(SYS_read, file, buffer.data(), buffer.size())) > 0;) {
      for (const char letter : std::string_view(buffer.data(), static_cast<std::size_t>(size))) {
        if (letter == '\0') {
          found->variables.emplace_back();
        } else {
          found->variables.back() += letter;
        }
      }
    }
    kernel(SYS_close, file);
    found->variables.pop_back();
    return found;
  }();
  return *only;
}

// dladdr() takes the loader's lock, which is safe only before the program has threads.
[[gnu::constructor]] void read_needs() { needs(); }

/// With the "=".
std::string_view name_in(std::string_view variable) {
  return variable.substr(0, variable.find('=') + 1);
}

/// Empty if there is none. The loader takes the last of several.
std::string_view find_variable(Strings environment, std::string_view name) {
  std::string_view found;
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    found = std::string_view(*environment).starts_with(name) ? *environment : found;
  }
  return found;
}

/// The variables that must change. A list gets our entry added; any other value is the program's
/// choice. It allocates nothing unless one must change, since the caller may be a child of vfork().
std::vector<std::string> repairs_for(Strings environment) {
  std::vector<std::string> repairs;
  for (const std::string_view needed : needs().variables) {
    const std::string_view name = name_in(needed);
    const std::string_view value = needed.substr(name.size());
    const std::string_view given = find_variable(environment, name);
    const bool is_list = name == "LD_PRELOAD=" || name == "ASAN_OPTIONS=" || name == "PYTHONPATH=";
    if (is_list ? given.find(value) != std::string_view::npos : !given.empty()) {
      continue;
    }
    if (repairs.empty() || name_in(repairs.back()) != name) {
      repairs.emplace_back(given.empty() ? name : given);
    }
    repairs.back().append(repairs.back() == name ? "" : ":").append(value);
  }
  return repairs;
}

template <class Start>
int start_with_shim(Strings environment, Start start) {
  std::vector<std::string> repairs = repairs_for(environment);
  if (repairs.empty()) {
    return start(environment);
  }
  std::vector<char*> variables;
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (std::ranges::count(repairs, name_in(*environment), name_in) == 0) {
      variables.push_back(*environment);
    }
  }
  for (std::string& variable : repairs) {
    variables.push_back(variable.data());
  }
  variables.push_back(nullptr);
  return start(variables.data());
}

/// For system() and popen(), which pass on the process's own environment.
void repair_own_environment() {
  for (const std::string& variable : repairs_for(environ)) {
    const std::size_t equals = variable.find('=');
    setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
  }
}

/// A path to another driver is left alone, since the shim would call the wrong one.
[[gnu::noinline]] bool names_the_driver(const char* path) {
  const std::string_view text = path != nullptr ? path : "";
  const std::string_view name = text.substr(text.rfind('/') + 1);
  if (name != "libcuda.so" && !name.starts_with("libcuda.so.")) {
    return false;
  }
  struct stat named{};
  struct stat driver{};
  return name == text ||
         (kernel(SYS_newfstatat, AT_FDCWD, path, &named, 0) == 0 &&
          kernel(SYS_newfstatat, AT_FDCWD, needs().driver.c_str(), &driver, 0) == 0 &&
          named.st_dev == driver.st_dev && named.st_ino == driver.st_ino);
}

}  // namespace

// NOLINTBEGIN(cert-dcl50-cpp,readability-identifier-naming): the C library's signatures.
#define CUFAULT_EXEC(name)                                                                   \
  CUFAULT_INTERPOSE(name, int, (const char* path, Strings arguments, Strings environment)) { \
    return start_with_shim(environment, [&](Strings variables) {                             \
      return CUFAULT_NEXT(name)(path, arguments, variables);                                 \
    });                                                                                      \
  }
CUFAULT_EXEC(execve)
CUFAULT_EXEC(execvpe)
CUFAULT_EXEC_VARIANTS
CUFAULT_INTERPOSE(fexecve, int, (int file, Strings arguments, Strings environment)) {
  return start_with_shim(environment, [&](Strings variables) {
    return CUFAULT_NEXT(fexecve)(file, arguments, variables);
  });
}

#define CUFAULT_SPAWN(name)                                                                        \
  CUFAULT_INTERPOSE(name, int,                                                                     \
                    (pid_t * child, const char* path, const void* actions, const void* attributes, \
                     Strings arguments, Strings environment)) {                                    \
    return start_with_shim(environment, [&](Strings variables) {                                   \
      return CUFAULT_NEXT(name)(child, path, actions, attributes, arguments, variables);           \
    });                                                                                            \
  }
CUFAULT_SPAWN(posix_spawn)
CUFAULT_SPAWN(posix_spawnp)

CUFAULT_INTERPOSE(system, int, (const char* command)) {
  repair_own_environment();
  return CUFAULT_NEXT(system)(command);
}
CUFAULT_INTERPOSE(popen, FILE*, (const char* command, const char* mode)) {
  repair_own_environment();
  return CUFAULT_NEXT(popen)(command, mode);
}

/// This must be a tail call: the loader searches the RUNPATH of the code that it will return to.
CUFAULT_INTERPOSE(dlopen, void*, (const char* path, int flags)) {
  return CUFAULT_NEXT(dlopen)(names_the_driver(path) ? shim_file::shim : path, flags);
}
// NOLINTEND(cert-dcl50-cpp,readability-identifier-naming)

}  // namespace cufault::preload
// NOLINTEND(concurrency-mt-unsafe)
