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
class TemporaryFile {
 public:
  TemporaryFile(const fs::path& target, const std::string& failure)
      : path_(target.parent_path() / (".cufault-" + std::to_string(std::random_device{}()))),
        file_(or_throw(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
                       failure)) {}
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile(TemporaryFile&&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  TemporaryFile& operator=(TemporaryFile&&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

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

/// Also follows a link to a file that does not exist yet, which weakly_canonical() does not.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return fs::weakly_canonical(fs::absolute(path));
}

/// As after `> FILE`. A terminal or /dev/null may well take both a record and the console's text.
bool is_redirected_output(const struct stat& file) {
  struct stat output{};
  return !S_ISCHR(file.st_mode) && fstat(STDOUT_FILENO, &output) == 0 &&
         output.st_dev == file.st_dev && output.st_ino == file.st_ino;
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
    if (is_redirected_output(existing)) {
      kind_ = Kind::standard_output;
      path_.clear();
      return;
    }
    or_throw(access(path.c_str(), W_OK), failure_);
    const bool names_descriptor =
        path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
        (path.starts_with("/proc/") && path_.parent_path().filename() == "fd");
    if (!S_ISREG(existing.st_mode) || names_descriptor) {
      kind_ = Kind::special;
      return;
    }
  } else if (errno != ENOENT || !path_.has_filename()) {
    fail(errno, failure_);
  }
  path_ = follow_links(path_);  // A link keeps pointing at the new contents.
  const TemporaryFile proves_folder_is_writable(path_, failure_);
}

void OutputFile::write(std::string_view contents) const {
  write_pieces([&](const TextSink& sink) { sink(contents); });
}

void OutputFile::write_pieces(const TextSource& source) const {
  const auto write_to = [&](int fd) {
    source([&](std::string_view piece) { write_or_throw(fd, piece, failure_); });
  };
  if (kind_ == Kind::standard_output) {
    write_to(STDOUT_FILENO);
  } else if (kind_ == Kind::special) {
    const Descriptor file(or_throw(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), failure_));
    write_to(file.get());
  } else {
    const TemporaryFile temporary(path_, failure_);
    if (struct stat old{}; stat(path_.c_str(), &old) == 0) {
      fchmod(temporary.fd(), old.st_mode);
    }
    write_to(temporary.fd());
    or_throw(fsync(temporary.fd()), failure_);
    or_throw(std::rename(temporary.path().c_str(), path_.c_str()), failure_);
  }
}

bool OutputFile::collides_with(const OutputFile& other) const {
  return kind_ != Kind::special && kind_ == other.kind_ && path_ == other.path_;
}

}  // namespace cufault
