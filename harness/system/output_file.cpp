#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

#include <cufault/system/descriptor.hpp>
#include <cufault/system/output_file.hpp>

namespace cufault {
namespace {

namespace fs = std::filesystem;

/// A new file beside `target`, which is removed again unless it has been renamed.
class Draft {
 public:
  Draft(const fs::path& target, const std::string& failure)
      : path_(target.parent_path() / (".cufault-" + std::to_string(std::random_device{}()))),
        file_(or_throw(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
                       failure)) {}
  Draft(const Draft&) = delete;
  Draft(Draft&&) = delete;
  Draft& operator=(const Draft&) = delete;
  Draft& operator=(Draft&&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] int fd() const { return file_.get(); }

 private:
  fs::path path_;
  Descriptor file_;
};

[[noreturn]] void fail(int error, const std::string& failure) {
  throw std::system_error(error, std::generic_category(), failure);
}

void write_or_throw(int fd, std::string_view contents, const std::string& failure) {
  if (!write_all(fd, contents)) {
    fail(errno, failure);
  }
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : failure_("cannot write '" + path + "'") {
  if (path == "-" || path == "/dev/stdout") {
    kind_ = Kind::standard_output;
    return;
  }
  path_ = path;
  struct stat existing{};
  if (stat(path.c_str(), &existing) == 0) {
    if (S_ISDIR(existing.st_mode)) {
      fail(EISDIR, failure_);
    }
    or_throw(access(path.c_str(), W_OK), failure_);
    const bool names_descriptor =
        path == "/dev/stderr" || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
    if (!S_ISREG(existing.st_mode) || names_descriptor) {
      kind_ = Kind::special;
      return;
    }
  } else if (errno != ENOENT || !path_.has_filename()) {
    fail(errno, failure_);
  }
  path_ = fs::weakly_canonical(fs::absolute(path_));  // A link keeps pointing at the new contents.
  const Draft rehearsal(path_, failure_);
}

void OutputFile::write(std::string_view contents) const {
  if (kind_ == Kind::standard_output) {
    write_or_throw(STDOUT_FILENO, contents, failure_);
  } else if (kind_ == Kind::special) {
    const Descriptor file(or_throw(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), failure_));
    write_or_throw(file.get(), contents, failure_);
  } else {
    const Draft draft(path_, failure_);
    if (struct stat old{}; stat(path_.c_str(), &old) == 0) {
      fchmod(draft.fd(), old.st_mode);
    }
    write_or_throw(draft.fd(), contents, failure_);
    or_throw(fsync(draft.fd()), failure_);
    or_throw(std::rename(draft.path().c_str(), path_.c_str()), failure_);
  }
}

bool OutputFile::collides_with(const OutputFile& other) const {
  return kind_ != Kind::special && kind_ == other.kind_ && path_ == other.path_;
}

}  // namespace cufault
