// Chooses the reader for a file, or says how to convert it.

#include <re2/re2.h>

#include <array>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include <cufault/base/text.hpp>

#include "fields.hpp"
#include "part.hpp"

namespace cufault::labels {
namespace {

/// A format that is not read, and a line of Python that makes one that is.
struct Conversion {
  std::string_view extensions;  ///< Each has a space after it.
  std::string_view magic;
  std::string_view name;
  std::string_view python;
};

constexpr auto conversions = std::to_array<Conversion>({
    {".pt .pth ", "", "a PyTorch file", "numpy.save('labels.npy', torch.load(FILE).numpy())"},
    {".safetensors ", "", "a safetensors file",
     "numpy.save('labels.npy', safetensors.numpy.load_file(FILE)['labels'])"},
    {".xlsx .xlsm .xls .ods ", "\xD0\xCF\x11\xE0", "a spreadsheet",
     "pandas.read_excel(FILE).to_csv('labels.csv', index=False)"},
    {".mat ", "MATLAB ", "a MATLAB file",
     "numpy.save('labels.npy', scipy.io.loadmat(FILE)['labels'])"},
    {".h5 .hdf5 ", "\x89HDF", "HDF5", "numpy.save('labels.npy', h5py.File(FILE)['labels'])"},
    {".pkl .pickle ", "", "a Python pickle",
     "numpy.save('labels.npy', pandas.read_pickle(FILE)['labels'])"},
    {".nii ", "", "NIfTI", "numpy.save('labels.npy', nibabel.load(FILE).dataobj)"},
    {".tif .tiff ", "", "a TIFF image", "numpy.save('labels.npy', tifffile.imread(FILE))"},
    {".jpg .jpeg .bmp .gif .webp ", "\xFF\xD8\xFF", "an image other than PNG",
     "numpy.save('labels.npy', PIL.Image.open(FILE))"},
    {".xml ", "<?xml", "XML",
     "pandas.read_xml(FILE, xpath='//object').to_csv('labels.csv', index=False)"},
    {".idx1-ubyte ",
     {"\0\0\x08\x01", 4},
     "MNIST's IDX",
     "numpy.save('labels.npy', numpy.fromfile(FILE, 'u1', offset=8))"},
});

[[noreturn]] void refuse_format(const std::string& name, const Conversion& format) {
  throw UnpackError(
      name, concat("it is ", format.name,
                   ", which is not read; convert it in Python, for example with: ", format.python));
}

const Conversion* conversion_for(std::string_view extension) {
  const auto* const found = std::ranges::find_if(conversions, [&](const Conversion& each) {
    return !extension.empty() && each.extensions.find(concat(extension, ' ')) != std::string::npos;
  });
  return found == conversions.end() ? nullptr : found;
}

/// PyTorch's files and workbooks are zip archives, of which this may be a member.
void refuse_by_archive(const UnpackedFile& file) {
  for (std::filesystem::path path = std::filesystem::path(file.name).parent_path();
       file.is_member && path.has_relative_path(); path = path.parent_path()) {
    std::error_code absent;
    const Conversion* const format = conversion_for(extension_of(path.string()));
    if (format != nullptr && std::filesystem::is_regular_file(path, absent)) {
      refuse_format(path, *format);
    }
  }
}

void refuse_by_name_or_magic(const UnpackedFile& file) {
  static const RE2 pickle("^\x80[\x02-\x05]", RE2::Latin1);
  const bool is_pickle = RE2::PartialMatch(std::string(file.bytes->peek(2)), pickle);
  if (const Conversion* const format =
          conversion_for(is_pickle && conversion_for(extension_of(file.name)) == nullptr
                             ? ".pkl"
                             : extension_of(file.name))) {
    refuse_format(file.name, *format);
  }
  for (const Conversion& format : conversions) {
    if (!format.magic.empty() && file.bytes->peek(format.magic.size()) == format.magic) {
      refuse_format(file.name, format);
    }
  }
}

/// Hugging Face saves Arrow as a stream, which starts with a marker in place of a name.
std::optional<Format> columnar_format(InputFile& bytes) {
  if (bytes.peek(5) == "PAR1\x15") {
    return Format::parquet;
  }
  return bytes.peek(6) == "ARROW1" || bytes.peek(4) == "\xFF\xFF\xFF\xFF"
             ? std::optional(Format::arrow)
             : std::nullopt;
}

std::optional<Reading> read_text_file(const UnpackedFile& file, bool is_named,
                                      const Options& options) {
  Text text(*file.bytes);
  const std::string extension = extension_of(file.name);
  if (text.sample().find('\0') != std::string_view::npos) {
    throw std::runtime_error(
        "it has NUL bytes, so it is binary, or UTF-16 without a byte order mark, or UTF-32; save "
        "text as UTF-8, or the labels alone with: numpy.save('labels.npy', labels)");
  }
  if (text.sample_is_all() && text.sample().find_first_not_of(" \t\r\n") == std::string::npos) {
    Source source{.description = "empty", .table = TableSource{}};
    return Reading{
        .source = std::move(source), .tally = Tally(options), .needs_yolo = extension == ".txt"};
  }
  if (extension == ".npy" || extension == ".npz") {
    throw std::runtime_error("it does not start as NumPy's files do; write it with numpy.save");
  }
  // The record of an earlier check may be in the folder.
  if (!is_named &&
      (is_list_of_images(text) || text.sample().starts_with("{\n \"format\": \"cufault-"))) {
    return std::nullopt;
  }
  if (starts_as_json(text.sample()) || extension.starts_with(".json")) {
    return read_json(text, options);
  }
  if (auto reading = read_line_format(text, extension, options)) {
    return reading;
  }
  const std::string file_name = lower_case(std::filesystem::path(file.name).filename().string());
  if (auto reading = read_class_list(text, file_name, options)) {
    return reading;
  }

  return read_table(text, extension, options);
}

}  // namespace

Text::Text(InputFile& file) : input_(file) {
  for (std::string_view piece; start_.size() <= sample_size && !(piece = input_.next()).empty();) {
    start_ += piece;
  }
}

std::string_view Text::next() {
  const std::string_view piece = std::exchange(is_started_, true) ? input_.next() : start_;
  if (piece.empty() && input_.is_damaged()) {
    throw std::runtime_error("it starts as UTF-16, but is truncated or damaged");
  }
  return piece;
}

std::string extension_of(std::string_view path) {
  static const RE2 last(R"((\.[^./]+?)(?:\.(?:gz|bz2|xz|zst))?$)", RE2::Latin1);
  std::string extension;
  RE2::PartialMatch(lower_case(path), last, &extension);
  return extension;
}

std::optional<Reading> read_file(const UnpackedFile& file, bool is_named, const Options& options) {
  InputFile& bytes = *file.bytes;
  refuse_by_archive(file);
  if (bytes.peek(npy_magic.size()) == npy_magic) {
    return read_npy(bytes, options);
  }
  if (bytes.peek(png_magic.size()) == png_magic) {
    return read_png(bytes, options);
  }
  if (const auto format = columnar_format(bytes)) {
    if (file.is_member || bytes.size() == 0 || file.name == "standard input") {
      throw std::runtime_error(
          "Parquet and Arrow are read only from plain files; unpack or save it first");
    }
    return read_with_pyarrow(file.name, *format, options);
  }
  refuse_by_name_or_magic(file);
  return read_text_file(file, is_named, options);
}

}  // namespace cufault::labels
