#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include <cufault/system/descriptor.hpp>
#include <cufault/system/input_file.hpp>

namespace cufault {
namespace {

constexpr const char* unreadable = "it cannot be read";
constexpr std::size_t chunk_size = std::size_t{1} << 17U;

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) {
  const auto file =
      std::make_shared<Descriptor>(or_throw(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                        : open(path.c_str(), O_RDONLY | O_CLOEXEC),
                                            unreadable));
  struct stat status{};
  or_throw(fstat(file->get(), &status), unreadable);
  size_ = static_cast<std::size_t>(status.st_size);
  source_ = [file, chunk = std::string(chunk_size, '\0')]() mutable {
    const auto size = TEMP_FAILURE_RETRY(read(file->get(), chunk.data(), chunk.size()));
    return std::string_view(chunk.data(),
                            static_cast<std::size_t>(or_throw(static_cast<int>(size), unreadable)));
  };
}

InputFile::InputFile(std::function<std::string_view()> source, std::size_t size)
    : source_(std::move(source)), size_(size) {}

std::string_view InputFile::pull() {
  // A terminal would wait for a second Ctrl-D.
  const std::string_view piece = ended_ ? std::string_view() : source_();
  ended_ = piece.empty();
  return piece;
}

std::string_view InputFile::peek(std::size_t count) {
  while (peeked_.size() < count && !ended_) {
    peeked_ += pull();
  }
  return std::string_view(peeked_).substr(0, count);
}

std::string_view InputFile::next() {
  given_ = std::exchange(peeked_, {});
  return given_.empty() ? pull() : given_;
}

TextInput::TextInput(InputFile& file) : file_(&file) {
  if (file.peek(3) == "\xEF\xBB\xBF") {
    mark_ = 3;
  } else if (file.peek(2) == "\xFF\xFE" || file.peek(2) == "\xFE\xFF") {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    or_throw(reinterpret_cast<std::intptr_t>(converter) == -1 ? -1 : 0,
             "it is UTF-16, which this machine's C library cannot convert");
    converter_.reset(converter, iconv_close);
  }
}

void TextInput::convert(std::string_view bytes) {
  unconverted_ += bytes;
  text_.resize(unconverted_.size() / 2 * 3);
  char* from = unconverted_.data();
  char* to = text_.data();
  std::size_t unread = unconverted_.size();
  std::size_t room = text_.size();
  while (iconv(converter_.get(), &from, &unread, &to, &room) == static_cast<std::size_t>(-1) &&
         errno == EILSEQ) {
    damaged_ = true;
    from += 2;
    unread -= 2;
  }
  unconverted_.erase(0, unconverted_.size() - unread);
  text_.resize(text_.size() - room);
}

std::string_view TextInput::next() {
  for (std::string_view piece; !(piece = file_->next()).empty();) {
    if (converter_) {
      convert(piece);
      piece = text_;
    }
    piece.remove_prefix(std::exchange(mark_, 0));
    if (!piece.empty()) {
      return piece;
    }
  }
  damaged_ = damaged_ || !unconverted_.empty();
  return {};
}

std::string read_text(const std::filesystem::path& path, std::size_t max_mebibytes) {
  const auto check_size = [&](std::size_t size) {
    if (size > max_mebibytes << 20U) {
      throw std::runtime_error("it is larger than the limit of " + std::to_string(max_mebibytes) +
                               " MiB");
    }
    return size;
  };
  InputFile file(path);
  TextInput input(file);
  std::string text;
  text.reserve(check_size(file.size()));
  for (std::string_view piece; !(piece = input.next()).empty();) {
    check_size(text.size() + piece.size());
    text += piece;
  }
  if (input.is_damaged()) {
    throw std::runtime_error("it starts as UTF-16, but is cut short or damaged");
  }
  return text;
}

}  // namespace cufault
