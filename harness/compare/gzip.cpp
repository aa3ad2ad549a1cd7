#include "gzip.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

#define ZLIB_CONST
#include <zlib.h>

#include <cufault/base/text.hpp>

namespace cufault {

std::string gunzip(std::string_view bytes, std::size_t max_mebibytes) {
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
    if (text.size() > max_mebibytes << 20U) {
      throw std::runtime_error(
          concat("it decompresses to more than the limit of ", max_mebibytes, " MiB"));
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

std::string first_bytes(const std::string& path, unsigned count) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  std::string bytes(count, '\0');
  bytes.resize(static_cast<std::size_t>(std::max(gzread(file.get(), bytes.data(), count), 0)));
  return bytes;
}

}  // namespace cufault
