#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <stdexcept>

#include <cufault/system/descriptor.hpp>
#include <cufault/system/input_file.hpp>

namespace cufault {
namespace {

std::string read_bytes(const std::filesystem::path& path, std::size_t most_mebibytes) {
  const auto admit = [&](std::size_t size) {
    if (size > most_mebibytes << 20U) {
      throw std::runtime_error("it is larger than the limit of " + std::to_string(most_mebibytes) +
                               " MiB");
    }
    return size;
  };
  const std::string failure = "it cannot be read";
  const Descriptor file(or_throw(open(path.c_str(), O_RDONLY | O_CLOEXEC), failure));
  struct stat status{};
  or_throw(fstat(file.get(), &status), failure);
  std::string bytes;
  bytes.reserve(admit(static_cast<std::size_t>(status.st_size)));
  std::array<char, 65536> piece{};
  while (const auto size = static_cast<std::size_t>(
             or_throw(static_cast<int>(read(file.get(), piece.data(), piece.size())), failure))) {
    admit(bytes.size() + size);
    bytes.append(piece.data(), size);
  }
  return bytes;
}

std::string from_utf16(std::string bytes) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  or_throw(reinterpret_cast<std::intptr_t>(converter) == -1 ? -1 : 0,
           "it is UTF-16, which this machine's C library cannot convert");
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) {
    throw std::runtime_error("it starts as UTF-16, but is cut short or damaged");
  }
  text.resize(text.size() - room);
  return text;
}

}  // namespace

std::string read_text(const std::filesystem::path& path, std::size_t most_mebibytes) {
  constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
  std::string bytes = read_bytes(path, most_mebibytes);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return from_utf16(std::move(bytes));
  }
  if (bytes.starts_with(utf8_mark)) {
    bytes.erase(0, utf8_mark.size());
  }
  return bytes;
}

}  // namespace cufault
