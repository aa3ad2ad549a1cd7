#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <iostream>
#include <system_error>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/system/descriptor.hpp>
#include <cufault/system/run_main.hpp>

namespace cufault {
namespace {

/// Writes straight to standard output, and keeps the errno that a stream's badbit would lose.
class CheckedOutput : public std::streambuf {
 public:
  [[nodiscard]] int error() const { return error_; }

 protected:
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    if (error_ == 0 && !write_all(STDOUT_FILENO, {text, static_cast<std::size_t>(size)})) {
      error_ = errno;
    }
    return size;
  }

  int_type overflow(int_type character) override {
    const char byte = traits_type::to_char_type(character);
    xsputn(&byte, character == traits_type::eof() ? 0 : 1);
    return traits_type::not_eof(character);
  }

 private:
  std::atomic<int> error_{0};
};

/// The next file to be opened would take a closed descriptor's number, and receive the console's
/// text. Each placeholder is opened in the wrong direction, so that using it still fails.
void reserve_closed_descriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) {
      open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
}

}  // namespace

int run_main(std::string_view program, const std::function<int()>& command) {
  reserve_closed_descriptors();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  CheckedOutput output;
  std::streambuf* const original = std::cout.rdbuf(&output);
  int code = exit_code::unhealthy;
  try {
    code = command();
  } catch (const std::exception& error) {
    std::cerr << program << ": " << one_line(error.what()) << '\n';
    if (const auto* const command_error = dynamic_cast<const CommandError*>(&error)) {
      code = command_error->exit_code();
    }
  }
  std::cout.rdbuf(original);
  if (output.error() == 0 || output.error() == EPIPE) {
    return code;
  }
  std::cerr << program
            << ": cannot write standard output: " << std::generic_category().message(output.error())
            << '\n';
  return code > exit_code::signal_base ? code : exit_code::unhealthy;
}

}  // namespace cufault
