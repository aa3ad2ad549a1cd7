// Reads a segmentation mask from a PNG file, with the values that Pillow gives.

#include <png.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <stdexcept>
#include <utility>

#include <cufault/base/text.hpp>

#include "readers.hpp"

namespace cufault::labels {
namespace {

constexpr std::uint64_t max_pixels = std::uint64_t{1} << 31U;

class PngMask {
 public:
  PngMask(InputFile& file, const Options& options) : file_(&file), tally_(options) {}
  PngMask(const PngMask&) = delete;
  PngMask(PngMask&&) = delete;
  PngMask& operator=(const PngMask&) = delete;
  PngMask& operator=(PngMask&&) = delete;
  ~PngMask() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Reading read() {
    read_header();
    // Without libpng's handling of interlacing, each pass is an image of its own, and no row needs
    // to be kept.
    const bool is_interlaced = png_get_interlace_type(png_, info_) != PNG_INTERLACE_NONE;
    for (unsigned pass = 0; pass < (is_interlaced ? PNG_INTERLACE_ADAM7_PASSES : 1U); ++pass) {
      read_pass(is_interlaced ? Grid{PNG_PASS_START_ROW(pass), PNG_PASS_START_COL(pass),
                                     1U << PNG_PASS_ROW_SHIFT(pass), 1U << PNG_PASS_COL_SHIFT(pass)}
                              : Grid{});
    }
    png_read_end(png_, nullptr);

    const bool is_wide = sample_bytes_ == 2;
    Reading reading{.tally = std::move(tally_), .rows = 1};
    reading.source.format = Format::png;
    reading.source.description = concat("PNG, with the labels as ", is_wide ? "16-bit " : "",
                                        has_palette_ ? "palette indices" : "grey levels");
    reading.source.array =
        ArraySource{is_wide ? "uint16" : "uint8", {height_, width_}, is_wide ? 65535 : 255};
    if (channels_ > 1) {
      reading.warnings.push_back(
          {concat("It is grey, but has ", channels_, " channels; the loader must take one.")});
    }
    return reading;
  }

 private:
  /// The pixels of one pass.
  struct Grid {
    std::uint64_t top = 0;
    std::uint64_t left = 0;
    std::uint64_t down = 1;
    std::uint64_t across = 1;
  };

  // libpng requires only that this does not return, and holds nothing that needs unwinding.
  [[noreturn]] static void fail(png_structp /*png*/, png_const_charp cause) {
    throw std::runtime_error(concat("its PNG data is damaged: ", cause));
  }

  static void ignore_warning(png_structp /*png*/, png_const_charp /*cause*/) {}

  static void read_bytes(png_structp png, png_bytep into, std::size_t count) {
    auto& self = *static_cast<PngMask*>(png_get_io_ptr(png));
    for (std::span rest(into, count); !rest.empty();) {
      self.piece_ = self.piece_.empty() ? self.file_->next() : self.piece_;
      if (self.piece_.empty()) {
        throw std::runtime_error("its PNG data is truncated");
      }
      const std::size_t size = std::min(rest.size(), self.piece_.size());
      std::memcpy(rest.data(), self.piece_.data(), size);
      self.piece_.remove_prefix(size);
      rest = rest.subspan(size);
    }
  }

  void read_header() {
    png_set_read_fn(png_, this, read_bytes);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(png_, info_);
    width_ = png_get_image_width(png_, info_);
    height_ = png_get_image_height(png_, info_);
    if (width_ * height_ > max_pixels) {
      throw std::runtime_error("it has more pixels than the limit of 2^31");
    }
    const int type = png_get_color_type(png_, info_);
    const int bits = png_get_bit_depth(png_, info_);
    has_palette_ = type == PNG_COLOR_TYPE_PALETTE;
    colours_ = type == PNG_COLOR_TYPE_RGB || type == PNG_COLOR_TYPE_RGB_ALPHA ? 3 : 1;
    sample_bytes_ = bits == 16 ? 2 : 1;
    // Pillow gives one bit as a bool, and scales two or four bits of grey to 255.
    if (has_palette_ || bits == 1) {
      png_set_packing(png_);
    } else if (bits < 8) {
      png_set_expand_gray_1_2_4_to_8(png_);
    }
    png_read_update_info(png_, info_);
    channels_ = png_get_channels(png_, info_);
    row_.resize(png_get_rowbytes(png_, info_));
  }

  [[nodiscard]] int sample(std::size_t index) const {
    return sample_bytes_ == 1 ? row_[index] : (row_[2 * index] * 256) + row_[(2 * index) + 1];
  }

  int label_at(std::size_t column) {
    const std::size_t first = column * channels_;
    const int value = sample(first);
    if (colours_ > 1 && (sample(first + 1) != value || sample(first + 2) != value)) {
      throw std::runtime_error(
          "it is a colour image, and not a mask of class numbers; if each colour is a class, check "
          "the masks that your loader makes of them, saved with numpy.save");
    }
    if (channels_ > colours_ && sample(first + colours_) != alpha_.value_or(sample(colours_))) {
      throw std::runtime_error(
          "its alpha channel varies, so the labels may be in it; save the labels' channel alone, "
          "as Pillow does with image.getchannel('A')");
    }
    return value;
  }

  void read_pass(const Grid& grid) {
    const std::uint64_t columns = (width_ + grid.across - 1 - grid.left) / grid.across;
    for (std::uint64_t y = grid.top; y < height_ && columns > 0; y += grid.down) {
      png_read_row(png_, row_.data(), nullptr);
      if (channels_ > colours_ && !alpha_) {
        alpha_ = sample(colours_);
      }
      for (std::size_t start = 0, end = 0; start < columns; start = end) {
        const int value = label_at(start);
        for (end = start + 1; end < columns && label_at(end) == value;) {
          ++end;
        }
        const std::uint64_t position = (y * width_) + grid.left + (start * grid.across);
        if (!tally_.add({.whole = value}, end - start) && tally_.is_among_first(position)) {
          tally_.record({position, std::to_string(value)});
        }
      }
    }
  }

  InputFile* file_;
  Tally tally_;
  std::string_view piece_;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignore_warning);
  png_infop info_ = png_create_info_struct(png_);
  std::uint64_t width_ = 0;
  std::uint64_t height_ = 0;
  std::size_t channels_ = 1;
  std::size_t colours_ = 1;  ///< The channels before alpha.
  std::size_t sample_bytes_ = 1;
  bool has_palette_ = false;
  std::optional<int> alpha_;
  std::vector<png_byte> row_;
};

}  // namespace

Reading read_png(InputFile& file, const Options& options) { return PngMask(file, options).read(); }

}  // namespace cufault::labels
