#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/system/input_file.hpp>

#include "tally.hpp"

// Each reader counts the labels of one file. It throws std::runtime_error, with a cause that does
// not name the file, rather than guess or leave a label out.

namespace cufault::labels {

/// The classes that a data set declares, in classes.txt or as COCO's categories.
struct ClassList {
  std::int64_t count = 0;
  Range ids{};
};

struct Reading {
  Source source{};
  Tally tally;
  std::uint64_t rows = 0;  ///< The samples.
  std::vector<Warning> warnings{};
  std::optional<ClassList> class_list{};
  /// It has no labels, and that is right beside YOLO files: an image without objects, for example.
  bool needs_yolo = false;
  bool is_background = false;  ///< It describes an image, and says that there is no object in it.
  bool dropped_zero = false;   ///< A first line "0" was taken for a header, but may be a label.
};

/// A text file, whose start can be looked at before it is read.
class Text {
 public:
  static constexpr std::size_t sample_size = std::size_t{1} << 20U;

  explicit Text(InputFile& file);

  /// The same bytes, however a pipe cut them up.
  [[nodiscard]] std::string_view sample() const {
    return std::string_view(start_).substr(0, sample_size);
  }
  [[nodiscard]] bool sample_is_all() const { return start_.size() <= sample_size; }

  /// The next piece, from the start of the file. It is empty only at the end.
  std::string_view next();

 private:
  TextInput input_;
  std::string start_;
  bool is_started_ = false;
};

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr std::string_view png_magic = "\x89PNG";

Reading read_npy(InputFile& file, const Options& options);
Reading read_png(InputFile& file, const Options& options);
Reading read_table(Text& text, std::string_view extension, const Options& options);

/// `format` is Parquet or Arrow.
Reading read_with_pyarrow(const std::string& path, Format format, const Options& options);

bool starts_as_json(std::string_view text);
Reading read_json(Text& text, const Options& options);

/// Reads YOLO, libsvm or CoNLL. For any other text, it reads nothing and returns nothing.
std::optional<Reading> read_line_format(Text& text, std::string_view extension,
                                        const Options& options);

/// Reads a list of class names, such as classes.txt, if the file is one.
std::optional<Reading> read_class_list(const Text& text, std::string_view file_name,
                                       const Options& options);

/// Whether each line is only the path of an image, as in YOLO's train.txt.
bool is_list_of_images(const Text& text);

}  // namespace cufault::labels
