// Calls the functions that an old glibc has in two versions, or under another name, and exits with
// 1 if one behaves as it would not without cufault's preloaded libraries.

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <memory>

#include <cuda.h>

// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
namespace {

void expect(bool is_right, const char* what) {
  if (!is_right) {
    std::cerr << "wrong: " << what << '\n';
    std::exit(1);
  }
}

int skip_subtree(const char* /*path*/, const struct stat* /*status*/, int /*kind*/, FTW* /*at*/) {
  return FTW_SKIP_SUBTREE;
}

void use_files() {
  const std::unique_ptr<char, decltype(&std::free)> path(realpath("/dev/null", nullptr), std::free);
  expect(path != nullptr, "realpath");
  expect(nftw("/dev", skip_subtree, 1, FTW_ACTIONRETVAL) == 0, "nftw");

  glob_t found{};
  expect(symlink("absent", "dangling") == 0 && glob("dangling", 0, nullptr, &found) == 0, "glob");
  globfree(&found);

  struct stat status{};
  expect(mknod("fifo", S_IFIFO | S_IRWXU, 0) == 0, "mknod");
  expect(mknodat(AT_FDCWD, "other", S_IFIFO | S_IRWXU, 0) == 0, "mknodat");
  expect(stat("fifo", &status) == 0 && S_ISFIFO(status.st_mode), "stat");

  std::ofstream("text") << "no program";
  chmod("text", S_IRWXU);
  std::array name = std::to_array("./text");
  std::array<char*, 2> arguments{name.data(), nullptr};
  for (const auto spawn : {posix_spawn, posix_spawnp}) {
    pid_t child = 0;
    expect(spawn(&child, name.data(), nullptr, nullptr, arguments.data(), environ) == ENOEXEC,
           "posix_spawn");
  }
  for (const char* file : {"dangling", "fifo", "other", "text"}) {
    expect(unlink(file) == 0, "unlink");
  }
}

}  // namespace

int main() {
  use_files();
  CUcontext context = nullptr;
  CUdeviceptr memory = 0;
  expect(cuInit(0) == CUDA_SUCCESS && cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS &&
             cuCtxSetCurrent(context) == CUDA_SUCCESS && cuMemAlloc(&memory, 8) == CUDA_SUCCESS,
         "out of memory");
  std::cout << "all is right\n";
  return cuMemFree(memory) == CUDA_SUCCESS ? 0 : 1;
}
// NOLINTEND(concurrency-mt-unsafe)
