// Uses the C library's file functions that neither a shell nor Python does. It exits with the
// number of the first line whose call fails.

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <source_location>
#include <string>

namespace {

void require(bool holds, std::source_location place = std::source_location::current()) {
  if (!holds) {
    std::_Exit(static_cast<int>(place.line()));
  }
}

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe,cert-env33-c,clang-analyzer-unix.Stream)
int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  if (count > 1) {                       // This write bypasses any preloaded library.
    using Creat = int (*)(const char*, mode_t);
    const auto own = reinterpret_cast<Creat>(dlsym(dlopen("libc.so.6", RTLD_LAZY), "creat"));
    dprintf(own(arguments[1], S_IRWXU), "%d", getpid());
    return 0;
  }
  std::string name = "made-XXXXXX";
  require(write(mkstemp(name.data()), "new", 3) == 3);
  require(syscall(SYS_renameat2, AT_FDCWD, name.c_str(), AT_FDCWD, "made.txt", 0) == 0);
  require(std::remove("old.txt") == 0);
  require(std::tmpfile() != nullptr);
  std::filesystem::copy("tree", "copy", std::filesystem::copy_options::recursive);
  std::filesystem::remove_all("tree");

  glob_t found{};
  require(glob("*.txt", 0, nullptr, &found) == 0 && found.gl_pathc == 2);

  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "kept.txt", O_WRONLY | O_APPEND, 0);
  std::string echo = "echo";
  const std::array<char*, 3> words{echo.data(), echo.data(), nullptr};
  pid_t child = 0;
  require(posix_spawnp(&child, "echo", &actions, nullptr, words.data(), environ) == 0);
  wait(nullptr);

  unsetenv("LD_PRELOAD");
  // NOLINTNEXTLINE(bugprone-command-processor): system() is what is being tested.
  require(std::system("echo system >>kept.txt") == 0);
  require(dlopen("libnvidia-ml.so.1", RTLD_LAZY) != nullptr);
  Dl_info library{};  // It must be the one on this program's RUNPATH.
  dladdr(dlsym(dlopen("libnvidia-ml.so.1", RTLD_LAZY), "nvmlInit_v2"), &library);
  require(std::string(library.dli_fname).find("/nvml/") != std::string::npos);
}
// NOLINTEND(concurrency-mt-unsafe,cert-env33-c,clang-analyzer-unix.Stream)
