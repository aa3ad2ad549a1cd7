#include <sched.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <string_view>

#include <cufault/base/text.hpp>
#include <cufault/system/host.hpp>

namespace cufault {

std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::vector<std::string> own_arguments() {
  std::ifstream file("/proc/self/cmdline");
  std::vector<std::string> arguments;
  for (std::string argument; std::getline(file, argument, '\0');) {
    arguments.push_back(argument);
  }
  return arguments;
}

std::map<std::string, std::string> own_environment() {
  std::map<std::string, std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

bool is_program(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::is_regular_file(path, unreadable) && access(path.c_str(), X_OK) == 0;
}

std::filesystem::path find_program(const std::string& name, const std::string& folders) {
  for (const std::string& folder : split(folders, ':')) {
    // A relative entry would run whatever is in the current folder.
    if (const auto path = std::filesystem::path(folder) / name;
        path.is_absolute() && is_program(path)) {
      return path;
    }
  }
  return {};
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0
             ? CPU_COUNT(&cores)
             : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

std::size_t terminal_columns(int fd) {
  if (isatty(fd) == 0) {
    return 0;
  }
  constexpr std::size_t default_columns = 80;
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : default_columns;
}

}  // namespace cufault
