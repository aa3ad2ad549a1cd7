// The C library's functions that take the path of a file. The C library calls itself directly, so
// fopen() and mkstemp() need definitions of their own beside open()'s.

#include <fcntl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <span>
#include <string_view>

#include <cufault/sweep/attributes.hpp>

#include "redirect.hpp"

namespace cufault::overlay {
namespace {

int open_at(int folder, Path path, int flags, mode_t mode) {
  const bool is_new = (flags & O_CREAT) != 0 && (flags & O_EXCL) != 0;
  Node node = resolve(folder, path, (flags & O_NOFOLLOW) == 0 && !is_new);
  return prepare_to_open(node, flags) != 0
             ? -1
             : static_cast<int>(kernel(SYS_openat, folder, node.real_path().c_str(), flags, mode));
}

template <class Open>
FILE* open_stream(Path path, std::string_view mode, Open open) {
  mode = mode.substr(0, mode.find(','));
  const auto has = [&](char letter) { return mode.find(letter) != std::string_view::npos; };
  const int flags = (has('r') && !has('+') ? O_RDONLY : O_RDWR) | (has('r') ? 0 : O_CREAT) |
                    (has('w') ? O_TRUNC : 0) | (has('x') ? O_EXCL : 0);
  Node node = resolve(cwd, path, true);
  return prepare_to_open(node, flags) != 0
             ? nullptr
             : open(path == nullptr ? nullptr : node.real_path().c_str());
}

// A changed folder keeps the real one's inode, by which `chmod -R` finds its way back up.
int stat_at(int folder, Path path, void* result, int flags) {
  Node node = resolve(folder, path, (flags & no_follow) == 0);
  if (prepare_to_read(node) != 0 ||
      kernel(SYS_newfstatat, folder, path == nullptr ? nullptr : node.real_path().c_str(), result,
             flags) != 0) {
    return -1;
  }
  if (is_changed_folder(node)) {
    const struct stat copy = status_of(node.upper_path());
    auto& status = *static_cast<struct stat*>(result);
    status.st_mode = copy.st_mode;
    status.st_uid = copy.st_uid;
    status.st_gid = copy.st_gid;
    status.st_atim = copy.st_atim;
    status.st_mtim = copy.st_mtim;
  }
  return 0;
}

int statx_at(int folder, Path path, int flags, unsigned mask, void* result) {
  Node node = resolve(folder, path, (flags & no_follow) == 0);
  if (prepare_to_read(node) != 0 ||
      kernel(SYS_statx, folder, path == nullptr ? nullptr : node.real_path().c_str(), flags, mask,
             result) != 0) {
    return -1;
  }
  if (struct statx copy{}; is_changed_folder(node) &&
                           kernel(SYS_statx, cwd, node.upper_path().c_str(), 0, mask, &copy) == 0) {
    auto& status = *static_cast<struct statx*>(result);
    status.stx_mode = copy.stx_mode;
    status.stx_uid = copy.stx_uid;
    status.stx_gid = copy.stx_gid;
    status.stx_atime = copy.stx_atime;
    status.stx_mtime = copy.stx_mtime;
  }
  return 0;
}

int link_at(int from_folder, Path from, int to_folder, Path to, int options) {
  const int flags = (options & AT_SYMLINK_FOLLOW) != 0 ? 0 : no_follow;
  return redirect(prepare_to_create, to_folder, to, no_follow, [&](Path real) {
    return call_at(SYS_linkat, prepare_to_modify, from_folder, from, flags, cwd, real, options);
  });
}

/// Fills in the XXXXXX of `pattern` until `create` finds the name free.
template <class Create>
int create_unique(char* pattern, int suffix, Create create) {
  const std::string_view name(pattern);
  const std::size_t end = name.size() - static_cast<std::size_t>(suffix);
  if (end > name.size() || !name.substr(0, end).ends_with("XXXXXX")) {
    return fail(EINVAL);
  }
  const std::span letters(pattern + end - 6, 6);
  int result = -1;
  for (errno = EEXIST; result < 0 && errno == EEXIST; result = create()) {
    if (getrandom(letters.data(), letters.size(), 0) < 0) {
      return -1;
    }
    for (char& letter : letters) {
      letter = static_cast<char>('a' + (static_cast<unsigned char>(letter) % 26));
    }
  }
  return result;
}

/// A Unix socket's address may be a path.
int call_socket(long number, Prepare prepare, int socket, const sockaddr* address, socklen_t size) {
  sockaddr_un local{};
  if (address != nullptr && address->sa_family == AF_UNIX) {
    std::memcpy(&local, address, std::min<std::size_t>(size, sizeof local - 1));
  }
  if (local.sun_path[0] == '\0') {
    return static_cast<int>(kernel(number, socket, address, size));
  }
  const int result = redirect(prepare, cwd, local.sun_path, 0, [&](Path real) -> long {
    if (std::strlen(real) >= sizeof local.sun_path) {
      return refuse(std::string("TMPDIR makes the path of this socket too long: ") + real);
    }
    std::memcpy(local.sun_path, real, std::strlen(real) + 1);
    return kernel(number, socket, &local, sizeof local);
  });
  return result != 0 && errno == EEXIST ? fail(EADDRINUSE) : result;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the C library's names.
// The mode is a variadic argument, which Linux's calling conventions pass like any other.
CUFAULT_REDIRECT(openat, (int folder, Path path, int flags, mode_t mode),
                 open_at(folder, path, flags, mode))
CUFAULT_REDIRECT(open, (Path path, int flags, mode_t mode), open_at(cwd, path, flags, mode))
CUFAULT_REDIRECT(creat, (Path path, mode_t mode),
                 open_at(cwd, path, O_WRONLY | O_CREAT | O_TRUNC, mode))
CUFAULT_INTERPOSE(fopen, FILE*, (Path path, const char* mode)) {
  return open_stream(path, mode, [&](Path real) { return CUFAULT_NEXT(fopen)(real, mode); });
}
CUFAULT_INTERPOSE(freopen, FILE*, (Path path, const char* mode, FILE* stream)) {
  return open_stream(path, mode,
                     [&](Path real) { return CUFAULT_NEXT(freopen)(real, mode, stream); });
}
CUFAULT_ALIAS(open64, open)
CUFAULT_ALIAS(__open_2, open)
CUFAULT_ALIAS(__open64_2, open)
CUFAULT_ALIAS(openat64, openat)
CUFAULT_ALIAS(__openat_2, openat)
CUFAULT_ALIAS(__openat64_2, openat)
CUFAULT_ALIAS(creat64, creat)
CUFAULT_ALIAS(fopen64, fopen)
CUFAULT_ALIAS(freopen64, freopen)

CUFAULT_REDIRECT(fstatat, (int folder, Path path, void* status, int flags),
                 stat_at(folder, path, status, flags))
CUFAULT_REDIRECT(stat, (Path path, void* status), stat_at(cwd, path, status, 0))
CUFAULT_REDIRECT(lstat, (Path path, void* status), stat_at(cwd, path, status, no_follow))
// What programs call that were built for a C library before 2.33, as Python's wheels are.
CUFAULT_REDIRECT(__fxstatat, (int /*version*/, int folder, Path path, void* status, int flags),
                 stat_at(folder, path, status, flags))
CUFAULT_REDIRECT(__xstat, (int /*version*/, Path path, void* status), stat_at(cwd, path, status, 0))
CUFAULT_REDIRECT(__lxstat, (int /*version*/, Path path, void* status),
                 stat_at(cwd, path, status, no_follow))
CUFAULT_REDIRECT(statx, (int folder, Path path, int flags, unsigned mask, void* status),
                 statx_at(folder, path, flags, mask, status))
CUFAULT_REDIRECT(statfs, (Path path, void* status),
                 call_on(SYS_statfs, prepare_to_read, path, 0, status))
CUFAULT_INTERPOSE(statvfs, int, (Path path, void* status)) {
  return redirect(prepare_to_read, cwd, path, 0,
                  [&](Path real) { return CUFAULT_NEXT(statvfs)(real, status); });
}
CUFAULT_ALIAS(fstatat64, fstatat)
CUFAULT_ALIAS(stat64, stat)
CUFAULT_ALIAS(lstat64, lstat)
CUFAULT_ALIAS(__fxstatat64, __fxstatat)
CUFAULT_ALIAS(__xstat64, __xstat)
CUFAULT_ALIAS(__lxstat64, __lxstat)
CUFAULT_ALIAS(statfs64, statfs)
CUFAULT_ALIAS(statvfs64, statvfs)

CUFAULT_INTERPOSE(faccessat, int, (int folder, Path path, int mode, int flags)) {
  return redirect(prepare_to_read_attributes, folder, path, flags,
                  [&](Path real) { return CUFAULT_NEXT(faccessat)(folder, real, mode, flags); });
}
CUFAULT_REDIRECT(access, (Path path, int mode),
                 call_at(SYS_faccessat, prepare_to_read_attributes, cwd, path, 0, mode))
CUFAULT_REDIRECT(eaccess, (Path path, int mode), interposed_faccessat(cwd, path, mode, AT_EACCESS))
CUFAULT_ALIAS(euidaccess, eaccess)
CUFAULT_INTERPOSE(readlinkat, ssize_t, (int folder, Path path, char* target, size_t size)) {
  return call_at(SYS_readlinkat, prepare_to_read, folder, path, no_follow, target, size);
}
CUFAULT_INTERPOSE(readlink, ssize_t, (Path path, char* target, size_t size)) {
  return interposed_readlinkat(cwd, path, target, size);
}
CUFAULT_ALIAS(__readlinkat_chk, readlinkat)
CUFAULT_ALIAS(__readlink_chk, readlink)

CUFAULT_REDIRECT(mkdirat, (int folder, Path path, mode_t mode),
                 call_at(SYS_mkdirat, prepare_to_create, folder, path, no_follow, mode))
CUFAULT_REDIRECT(mkdir, (Path path, mode_t mode), interposed_mkdirat(cwd, path, mode))
CUFAULT_REDIRECT(mknodat, (int folder, Path path, mode_t mode, dev_t device),
                 call_at(SYS_mknodat, prepare_to_create, folder, path, no_follow, mode, device))
CUFAULT_REDIRECT(mknod, (Path path, mode_t mode, dev_t device),
                 interposed_mknodat(cwd, path, mode, device))
// What programs call that were built for a C library before 2.33.
CUFAULT_REDIRECT(__xmknodat,
                 (int /*version*/, int folder, Path path, mode_t mode, const dev_t* device),
                 interposed_mknodat(folder, path, mode, *device))
CUFAULT_REDIRECT(__xmknod, (int /*version*/, Path path, mode_t mode, const dev_t* device),
                 interposed_mknod(path, mode, *device))
CUFAULT_REDIRECT(mkfifoat, (int folder, Path path, mode_t mode),
                 interposed_mknodat(folder, path, mode | S_IFIFO, 0))
CUFAULT_REDIRECT(mkfifo, (Path path, mode_t mode), interposed_mkfifoat(cwd, path, mode))
CUFAULT_INTERPOSE(symlinkat, int, (Path target, int folder, Path path)) {
  return redirect(prepare_to_create, folder, path, no_follow,
                  [&](Path real) { return kernel(SYS_symlinkat, target, folder, real); });
}
CUFAULT_REDIRECT(symlink, (Path target, Path path), interposed_symlinkat(target, cwd, path))
CUFAULT_REDIRECT(linkat, (int from_folder, Path from, int to_folder, Path to, int flags),
                 link_at(from_folder, from, to_folder, to, flags))
CUFAULT_REDIRECT(link, (Path from, Path to), link_at(cwd, from, cwd, to, 0))
CUFAULT_REDIRECT(bind, (int socket, const sockaddr* address, socklen_t size),
                 call_socket(SYS_bind, prepare_to_create, socket, address, size))
CUFAULT_REDIRECT(connect, (int socket, const sockaddr* address, socklen_t size),
                 call_socket(SYS_connect, prepare_to_read, socket, address, size))

CUFAULT_REDIRECT(unlinkat, (int folder, Path path, int flags),
                 remove_node(resolve(folder, path, false), (flags & AT_REMOVEDIR) != 0))
CUFAULT_REDIRECT(unlink, (Path path), interposed_unlinkat(cwd, path, 0))
CUFAULT_REDIRECT(rmdir, (Path path), interposed_unlinkat(cwd, path, AT_REMOVEDIR))
CUFAULT_INTERPOSE(remove, int, (Path path)) {
  const int result = interposed_unlink(path);
  return result != 0 && errno == EISDIR ? interposed_rmdir(path) : result;
}
CUFAULT_REDIRECT(renameat2, (int from_folder, Path from, int to_folder, Path to, unsigned flags),
                 rename_node(resolve(from_folder, from, false), resolve(to_folder, to, false),
                             flags))
CUFAULT_REDIRECT(renameat, (int from_folder, Path from, int to_folder, Path to),
                 interposed_renameat2(from_folder, from, to_folder, to, 0))
CUFAULT_REDIRECT(rename, (Path from, Path to), interposed_renameat2(cwd, from, cwd, to, 0))

CUFAULT_REDIRECT(truncate, (Path path, off_t size),
                 call_on(SYS_truncate, prepare_to_modify, path, 0, size))
CUFAULT_ALIAS(truncate64, truncate)

CUFAULT_INTERPOSE(mkostemps, int, (char* pattern, int suffix, int flags)) {
  return create_unique(pattern, suffix, [&] {
    return open_at(cwd, pattern, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL,
                   S_IRUSR | S_IWUSR);
  });
}
CUFAULT_REDIRECT(mkostemp, (char* pattern, int flags), interposed_mkostemps(pattern, 0, flags))
CUFAULT_REDIRECT(mkstemps, (char* pattern, int suffix), interposed_mkostemps(pattern, suffix, 0))
CUFAULT_REDIRECT(mkstemp, (char* pattern), interposed_mkostemps(pattern, 0, 0))
CUFAULT_INTERPOSE(mkdtemp, char*, (char* pattern)) {
  return create_unique(pattern, 0, [&] { return interposed_mkdir(pattern, S_IRWXU); }) == 0
             ? pattern
             : nullptr;
}
CUFAULT_INTERPOSE(tmpfile, FILE*, ()) {
  std::string path = run_folder() + "/XXXXXX";
  const int file = interposed_mkstemp(path.data());
  if (file < 0) {
    return nullptr;
  }
  interposed_unlink(path.c_str());
  return fdopen(file, "w+");
}
CUFAULT_ALIAS(mkostemps64, mkostemps)
CUFAULT_ALIAS(mkostemp64, mkostemp)
CUFAULT_ALIAS(mkstemps64, mkstemps)
CUFAULT_ALIAS(mkstemp64, mkstemp)
CUFAULT_ALIAS(tmpfile64, tmpfile)

/// Libraries use this for the calls that an older C library lacks.
CUFAULT_INTERPOSE(syscall, long, (long number, long a, long b, long c, long d, long e, long f)) {
  // NOLINTBEGIN(performance-no-int-to-ptr)
  const auto path = [](long value) { return reinterpret_cast<char*>(value); };
  // NOLINTEND(performance-no-int-to-ptr)
  const auto small = [](long value) { return static_cast<int>(value); };
  const auto bits = [](long value) { return static_cast<unsigned>(value); };
  switch (number) {
#ifdef SYS_open
    case SYS_open: return open_at(cwd, path(a), small(b), bits(c));
    case SYS_creat: return interposed_creat(path(a), bits(b));
    case SYS_mkdir: return interposed_mkdir(path(a), bits(b));
    case SYS_rename: return interposed_rename(path(a), path(b));
    case SYS_unlink: return interposed_unlink(path(a));
#endif
    case SYS_openat: return open_at(small(a), path(b), small(c), bits(d));
    case SYS_truncate: return interposed_truncate(path(a), b);
    case SYS_newfstatat: return stat_at(small(a), path(b), path(c), small(d));
    case SYS_statx: return interposed_statx(small(a), path(b), small(c), bits(d), path(e));
    case SYS_mkdirat: return interposed_mkdirat(small(a), path(b), bits(c));
    case SYS_unlinkat: return interposed_unlinkat(small(a), path(b), small(c));
    case SYS_renameat: return interposed_renameat(small(a), path(b), small(c), path(d));
    case SYS_renameat2: return interposed_renameat2(small(a), path(b), small(c), path(d), bits(e));
    // Their callers fall back on the plain calls, as they must for older kernels.
    case SYS_io_uring_setup:
    case SYS_openat2: return fail(ENOSYS);
    default: return kernel(number, a, b, c, d, e, f);
  }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace cufault::overlay
