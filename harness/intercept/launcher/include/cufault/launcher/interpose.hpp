#pragma once

#include <dlfcn.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <string>
#include <string_view>
#include <utility>

// For the libraries that cufault preloads to replace functions of the C library.

/// Defines the C library's function `name`. The C++ name differs, so that the C library's own
/// declarations, attributes and inline versions do not apply.
#define CUFAULT_INTERPOSE(name, Result, parameters)              \
  extern "C" Result interposed_##name parameters __asm__(#name); \
  extern "C" Result interposed_##name parameters

/// The same, for a function that returns the `int` of one expression.
#define CUFAULT_REDIRECT(name, parameters, ...) \
  CUFAULT_INTERPOSE(name, int, parameters) { return __VA_ARGS__; }

/// Gives an interposed function a second name: on 64-bit Linux, open64() is open().
#define CUFAULT_ALIAS(other, name) \
  extern "C" [[gnu::alias(#name)]] decltype(interposed_##name) interposed_##other __asm__(#other);

/// The definition that the interposed function hides.
#define CUFAULT_NEXT(name)                                                                    \
  [] {                                                                                        \
    static auto* const next =                                                                 \
        reinterpret_cast<decltype(&interposed_##name)>(::cufault::preload::find_next(#name)); \
    return next;                                                                              \
  }()

namespace cufault::preload {

/// For the interposed functions of which glibc also keeps an obsolete version.
inline const char* current_version(std::string_view name) {
  constexpr auto versions = std::to_array<std::pair<std::string_view, const char*>>({
      {"glob", "GLIBC_2.27"},
      {"nftw", "GLIBC_2.3.3"},
      {"posix_spawn", "GLIBC_2.15"},
      {"posix_spawnp", "GLIBC_2.15"},
      {"realpath", "GLIBC_2.3"},
  });
  for (const auto& [function, version] : versions) {
    if (function == name) {
      return version;
    }
  }
  return nullptr;
}

/// Before glibc 2.36, RTLD_NEXT gives a function's oldest version, such as a realpath() that
/// refuses a null buffer. dlvsym() alone would skip the definition of another preloaded library.
inline void* find_next(const char* name) {
  void* const next = dlsym(RTLD_NEXT, name);
  const char* const version = current_version(name);
  void* const current = version == nullptr ? nullptr : dlvsym(RTLD_NEXT, name, version);
  Dl_info of_next{};
  Dl_info of_current{};
  return current != nullptr && dladdr(next, &of_next) != 0 && dladdr(current, &of_current) != 0 &&
                 of_next.dli_fbase == of_current.dli_fbase
             ? current
             : next;
}

/// A system call that is not redirected. It fails as the C library does, with -1 and errno.
template <class... Arguments>
long kernel(long number, Arguments... arguments) {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): its first call finds it.
  static auto* const next = reinterpret_cast<long (*)(long, ...)>(dlsym(RTLD_NEXT, "syscall"));
  return next(number, arguments...);
}

inline int fail(int error) {
  errno = error;
  return -1;
}

/// The folder that the library with this code was loaded from.
inline std::string library_folder(const void* code) {
  Dl_info library{};
  dladdr(code, &library);
  const std::string_view path = library.dli_fname;
  return std::string(path.substr(0, path.rfind('/')));
}

}  // namespace cufault::preload
