#include "gzip.hpp"

#include <zlib.h>

#include <array>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/system/input_file.hpp>

namespace cufault {
namespace {

constexpr std::size_t max_record_mebibytes = 256;

std::string gunzip(std::string_view bytes) {
  constexpr int expect_gzip_header = 16;
  z_stream stream{};
  int status = inflateInit2(&stream, MAX_WBITS + expect_gzip_header);
  const std::unique_ptr<z_stream, int (*)(z_streamp)> cleanup(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  std::string text;
  std::array<char, 1U << 16U> block{};
  while (status == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    status = inflate(&stream, Z_NO_FLUSH);
    text.append(block.data(), block.size() - stream.avail_out);
    if (text.size() > max_record_mebibytes << 20U) {
      throw std::runtime_error(
          concat("it decompresses to more than the limit of ", max_record_mebibytes, " MiB"));
    }
    if (status == Z_STREAM_END && stream.avail_in > 0) {
      status = inflateReset(&stream);  // A gzip file may have several members.
    }
  }
  if (status != Z_STREAM_END) {
    throw std::runtime_error("its gzip data is truncated or damaged");
  }
  return text;
}

}  // namespace

std::string read_decompressed(const std::string& path) {
  if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) {
    InputFile file(path);
    if (const auto compression = compression_of(file); compression && compression != "gzip") {
      throw std::runtime_error(concat("it is compressed with ", *compression, ": unpack it first"));
    }
  }
  std::string bytes = read_text(path, max_record_mebibytes);
  return bytes.starts_with("\x1F\x8B") ? gunzip(bytes) : std::move(bytes);
}

}  // namespace cufault
