// Finds the labels among the files of a folder or an archive.

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>

#include "../unpack.hpp"
#include "fields.hpp"
#include "keys.hpp"
#include "part.hpp"

namespace cufault::labels {
namespace {

namespace fs = std::filesystem;

constexpr const char* model_inputs = "taken for the model's inputs";

/// Why a file of this path, in lower case and from the folder's top, cannot hold labels. Any other
/// file is read or refused, so that none goes unchecked.
std::string_view reason_to_skip(const std::string& path) {
  static const RE2 hidden(R"((^|/)(\.[^/.]|__macosx/|__pycache__/|thumbs\.db$|desktop\.ini$))",
                          RE2::Latin1);
  static const RE2 other(
      R"((^|/)(readme|licen[cs]e|copying|citation|changelog)[^/]*$|)"
      R"((^|/)(notes|dataset_infos?|dataset_dict|state|config|meta)\.json$|)"
      R"(\.(md|rst|pdf|html?|ya?ml|toml|cfg|ini|py|ipynb|sh|log|cache|lock|md5|sha256)$|)"
      R"((^|/)obj\.data$)",
      RE2::Latin1);
  static const RE2 media(R"(\.(jpe?g|webp|heic|avif|dcm|mp4|avi|mov|mkv|wav|mp3|flac|ogg)$)",
                         RE2::Latin1);
  if (RE2::PartialMatch(path, hidden)) {
    return "hidden";
  }
  if (RE2::PartialMatch(path, other)) {
    return "documents, settings or caches";
  }
  return RE2::PartialMatch(path, media) ? model_inputs : "";
}

/// Files that may hold labels or the model's inputs, as the files after them will show.
struct Doubtful {
  explicit Doubtful(const Options& options) : part(options) {}

  void read(const UnpackedFile& file, const Options& options) {
    first = count++ == 0 ? file.name : first;
    try {
      if (auto reading = read_file(file, /*is_named=*/false, options)) {
        part.merge(Part(std::move(*reading), file.name, /*is_named=*/false, options));
      }
    } catch (const std::runtime_error& cause) {
      error = error.empty() ? concat(file.name, ": ", cause.what()) : error;
    }
  }

  void add_to(Part& all) const {
    if (!error.empty()) {
      throw CommandError(exit_code::usage, error);
    }
    all.merge(part);
  }

  Part part;
  std::string first;
  std::uint64_t count = 0;
  std::string error;
};

/// The arrays of one .npz file.
struct Npz {
  std::string path;
  Doubtful unknown;  ///< The first array whose name says nothing.
  std::vector<std::string> skipped{};
  bool has_labels = false;
};

class PathReader {
 public:
  PathReader(std::string path, const Options& options)
      : path_(std::move(path)), options_(&options), part_(options), doubtful_(options) {}

  void visit(const UnpackedFile& file) {
    const std::string top = path_ == "-" ? "standard input" : path_;
    if (file.name == top) {
      read(file, /*is_named=*/true);
      return;
    }
    const fs::path inside = lower_case(file.name.substr(top.size()));
    const std::string parent = fs::path(file.name).parent_path();
    const std::string extension = extension_of(file.name);
    if (const auto reason = reason_to_skip(inside); !reason.empty()) {
      part_.skip({std::string(reason), file.name, 1});
    } else if (file.is_member && extension == ".npy" &&
               (extension_of(parent) == ".npz" || parent == "standard input")) {
      visit_array(file, parent);
    } else if (std::ranges::count(image_or_array_extensions, extension) > 0) {
      visit_image(file, inside, extension == ".npy");
    } else {
      read(file, /*is_named=*/false);
    }
  }

  Part finish() && {
    finish_npz();
    const bool are_inputs =
        part_.evidence.has_yolo ||
        (part_.check.files > 0 && (doubtful_.part.check.files == 0 || are_named_as_inputs_));
    if (!are_inputs) {
      doubtful_.add_to(part_);
    } else if (doubtful_.count > 0) {
      part_.skip({model_inputs, doubtful_.first, doubtful_.count});
    }
    part_.check.path = path_;
    return std::move(part_);
  }

 private:
  static constexpr auto image_or_array_extensions =
      std::to_array<std::string_view>({".npy", ".png", ".tif", ".tiff", ".bmp", ".gif"});

  void read(const UnpackedFile& file, bool is_named) try {
    if (auto reading = read_file(file, is_named, *options_)) {
      Part part(std::move(*reading), file.name, is_named, *options_);
      if (is_named) {
        part_ = std::move(part);
      } else {
        part_.merge(part);
      }
    } else {
      part_.skip({"lists of images, or cufault's records", file.name, 1});
    }
  } catch (const CommandError&) {
    throw;
  } catch (const UnpackError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(concat(
        error.what(), is_named ? "" : ". If it has no labels, name the files or folders that do"));
  }

  /// By the innermost folder whose name says what it holds.
  static ArrayRole role_of_folder(const fs::path& inside) {
    for (fs::path folder = inside.parent_path(); folder.has_relative_path();
         folder = folder.parent_path()) {
      if (const ArrayRole role = role_of_array(folder.filename().string());
          role != ArrayRole::unknown) {
        return role;
      }
    }
    return ArrayRole::unknown;
  }

  void visit_image(const UnpackedFile& file, const fs::path& inside, bool is_array) {
    const ArrayRole own = role_of_array(inside.stem().string());
    const ArrayRole folder = role_of_folder(inside);
    if (own == ArrayRole::labels || folder == ArrayRole::labels ||
        (is_array && own == ArrayRole::unknown && folder == ArrayRole::unknown)) {
      read(file, /*is_named=*/false);
    } else if (folder == ArrayRole::inputs) {
      part_.skip({model_inputs, file.name, 1});
    } else {
      // A mask often has the name of its image.
      are_named_as_inputs_ = are_named_as_inputs_ && own == ArrayRole::inputs;
      doubtful_.read(file, *options_);
    }
  }

  void visit_array(const UnpackedFile& file, const std::string& archive) {
    if (!npz_ || npz_->path != archive) {
      finish_npz();
      npz_ = Npz{archive, Doubtful(*options_)};
    }
    const std::string name = fs::path(file.name).stem();
    const ArrayRole role = role_of_array(name);
    const auto& wanted = options_->column;
    if (wanted ? simplified(name) == simplified(*wanted) : role == ArrayRole::labels) {
      npz_->has_labels = true;
      read(file, /*is_named=*/false);
      return;
    }
    // A lone array holds the labels, whatever its name.
    if (!wanted && npz_->skipped.empty()) {
      npz_->unknown.read(file, *options_);
    }
    npz_->skipped.push_back(name);
  }

  void finish_npz() {
    if (!npz_) {
      return;
    }
    const auto& wanted = options_->column;
    if (npz_->has_labels) {
      for (const std::string& name : npz_->skipped) {
        part_.skip({"arrays with other names", concat(npz_->path, '/', name, ".npy"), 1});
      }
    } else if (!wanted && npz_->skipped.size() == 1) {
      npz_->unknown.add_to(part_);
    } else {
      throw CommandError(
          exit_code::usage,
          concat(npz_->path, ": it has no array ",
                 wanted ? in_quotes(*wanted) : "with a usual name for labels", "; choose one of ",
                 first_few(npz_->skipped, max_examples), " with --column"));
    }
    npz_.reset();
  }

  std::string path_;
  const Options* options_;
  Part part_;
  Doubtful doubtful_;
  bool are_named_as_inputs_ = true;
  std::optional<Npz> npz_;
};

}  // namespace

Part read_path(const std::string& path, const Options& options) {
  PathReader reader(path, options);
  for_each_file(path, [&](const UnpackedFile& file) { reader.visit(file); });
  return std::move(reader).finish();
}

}  // namespace cufault::labels
