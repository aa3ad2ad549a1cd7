// The C library's functions that list a folder, change the current folder, or return a path.

#include <fcntl.h>
#include <glob.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include <climits>

#include "changes.hpp"

namespace cufault::overlay {
namespace {

/// The unread entries of an open folder that is in both layers, in reverse order.
struct Listing {
  std::optional<std::vector<dirent>> left{};  ///< Nothing if the C library can read the folder.
  dirent current{};
};

std::mutex listings_mutex;

std::map<DIR*, Listing>& listings() {
  static auto* const all = new std::map<DIR*, Listing>;
  return *all;
}

[[gnu::constructor]] void keep_listings_usable_after_fork() {
  const auto unlock = [] { listings_mutex.unlock(); };
  pthread_atfork([] { listings_mutex.lock(); }, unlock, unlock);
}

Listing& listing_of(DIR* stream) {
  const std::scoped_lock lock(listings_mutex);
  const auto [found, is_new] = listings().try_emplace(stream);
  if (is_new) {
    const int previous_error = errno;  // Callers tell an error from the end by errno.
    if (const Node folder = resolve(dirfd(stream), ".", true); folder.in_upper && folder.in_lower) {
      std::ranges::reverse(found->second.left.emplace(list(folder)));
    } else if (folder.path == run_folder() + "/.") {
      // Its upper layer leads back to the root, so a walk through TMPDIR would never end.
      found->second.left.emplace();
    }
    errno = previous_error;
  }
  return found->second;
}

void forget_listing(DIR* stream) {
  const std::scoped_lock lock(listings_mutex);
  listings().erase(stream);
}

/// Into `buffer`, or into new memory if that is null.
char* give_path(const std::string& path, char* buffer, std::size_t size) {
  if (buffer != nullptr && path.size() >= size) {
    errno = ERANGE;
    return nullptr;
  }
  const std::size_t needed = path.size() + 1;
  // NOLINTNEXTLINE(cppcoreguidelines-no-malloc): the caller frees it.
  void* const memory = buffer != nullptr ? buffer : std::malloc(std::max(size, needed));
  return memory == nullptr ? nullptr
                           : static_cast<char*>(std::memcpy(memory, path.c_str(), needed));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the C library's names.
CUFAULT_INTERPOSE(opendir, DIR*, (const char* path)) {
  Node node = resolve(AT_FDCWD, path, true);
  return prepare_to_read(node) != 0 ? nullptr : CUFAULT_NEXT(opendir)(node.real_path().c_str());
}

CUFAULT_INTERPOSE(readdir, dirent*, (DIR * stream)) {
  auto& [left, current] = listing_of(stream);
  if (!left) {
    return CUFAULT_NEXT(readdir)(stream);
  }
  if (left->empty()) {
    return nullptr;
  }
  current = left->back();
  left->pop_back();
  return &current;
}
CUFAULT_ALIAS(readdir64, readdir)

CUFAULT_INTERPOSE(rewinddir, void, (DIR * stream)) {
  forget_listing(stream);
  CUFAULT_NEXT(rewinddir)(stream);
}

CUFAULT_INTERPOSE(closedir, int, (DIR * stream)) {
  forget_listing(stream);
  return CUFAULT_NEXT(closedir)(stream);
}

CUFAULT_INTERPOSE(glob, int,
                  (const char* pattern, int flags, int (*on_error)(const char*, int),
                   glob_t* found)) {
  if ((flags & GLOB_ALTDIRFUNC) == 0) {
    found->gl_opendir = [](const char* path) -> void* { return interposed_opendir(path); };
    found->gl_readdir = [](void* stream) { return interposed_readdir(static_cast<DIR*>(stream)); };
    found->gl_closedir = [](void* stream) { interposed_closedir(static_cast<DIR*>(stream)); };
    found->gl_stat = [](const char* path, struct stat* status) { return stat(path, status); };
    found->gl_lstat = [](const char* path, struct stat* status) { return lstat(path, status); };
  }
  return CUFAULT_NEXT(glob)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
}
CUFAULT_ALIAS(glob64, glob)

// The C library lists the folder by itself in these, so they would miss one layer of the two.
#define CUFAULT_WALK(name)                                                                  \
  CUFAULT_INTERPOSE(name, int, (const char* path, long first, long second, long third)) {   \
    Node node = resolve(AT_FDCWD, path, true);                                              \
    if (node.in_upper && node.in_lower && S_ISDIR(node.mode)) {                             \
      return refuse("it calls " #name "() on a folder that it has changed, " + node.path);  \
    }                                                                                       \
    return prepare_to_read(node) != 0                                                       \
               ? -1                                                                         \
               : CUFAULT_NEXT(name)(node.in_upper ? node.real_path().c_str() : path, first, \
                                    second, third);                                         \
  }                                                                                         \
  CUFAULT_ALIAS(name##64, name)
CUFAULT_WALK(scandir)
CUFAULT_WALK(ftw)
CUFAULT_WALK(nftw)

CUFAULT_INTERPOSE(chdir, int, (const char* path)) {
  Node node = resolve(AT_FDCWD, path, true);
  return prepare_to_read(node) != 0 ? -1
                                    : static_cast<int>(kernel(SYS_chdir, node.real_path().c_str()));
}

CUFAULT_INTERPOSE(getcwd, char*, (char* buffer, size_t size)) {
  const std::string path = current_folder();
  return path.empty() ? nullptr : give_path(path, buffer, size);
}
CUFAULT_ALIAS(__getcwd_chk, getcwd)

CUFAULT_INTERPOSE(realpath, char*, (const char* path, char* buffer)) {
  Node node = resolve(AT_FDCWD, path, true);
  if (node.is_shared) {
    return CUFAULT_NEXT(realpath)(node.path.c_str(), buffer);
  }
  return prepare_to_read(node) != 0 ? nullptr
                                    : give_path(node.path.empty() ? "/" : node.path, buffer,
                                                buffer != nullptr ? PATH_MAX : 0);
}
CUFAULT_ALIAS(__realpath_chk, realpath)
CUFAULT_INTERPOSE(canonicalize_file_name, char*, (const char* path)) {
  return interposed_realpath(path, nullptr);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace cufault::overlay
