#include "gzip.hpp"

#include <zlib.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cufault {
namespace {

class Inflater {
 public:
  explicit Inflater(InputFile& file)
      : file_(&file), status_(inflateInit2(&stream_, MAX_WBITS + expect_gzip_header)) {}
  Inflater(const Inflater&) = delete;
  Inflater(Inflater&&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  Inflater& operator=(Inflater&&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  std::string_view next() {
    stream_.next_out = reinterpret_cast<Bytef*>(block_.data());
    stream_.avail_out = static_cast<uInt>(block_.size());
    while (stream_.avail_out == block_.size()) {
      if (stream_.avail_in == 0) {
        const std::string_view bytes = file_->next();
        stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
        stream_.avail_in = static_cast<uInt>(bytes.size());
      }
      if (status_ == Z_STREAM_END && stream_.avail_in == 0) {
        break;
      }
      if (status_ == Z_STREAM_END) {
        inflateReset(&stream_);  // A gzip file may have several members.
      }
      status_ = inflate(&stream_, Z_NO_FLUSH);
      if (status_ != Z_OK && status_ != Z_STREAM_END) {
        throw std::runtime_error("its gzip data is truncated or damaged");
      }
    }
    return {block_.data(), block_.size() - stream_.avail_out};
  }

 private:
  static constexpr int expect_gzip_header = 16;

  InputFile* file_;
  z_stream stream_{};
  int status_;
  std::string block_ = std::string(1U << 17U, '\0');
};

}  // namespace

InputFile gunzipped(InputFile& file) {
  return {[inflater = std::make_shared<Inflater>(file)] { return inflater->next(); }, 0};
}

}  // namespace cufault
