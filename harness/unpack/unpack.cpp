#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/unpack/unpack.hpp>

#include "gzip.hpp"
#include "reader.hpp"

namespace cufault {
namespace {

/// What macOS adds beside each file that it archives.
bool is_apple_metadata(std::string_view name) {
  return std::filesystem::path(name).filename().string().starts_with("._");
}

void skip_rest(InputFile& file) {
  while (!file.next().empty()) {
  }
}

class Unpacker {
 public:
  Unpacker(InputFile& file, std::string name, UnpackedFileVisitor visit, UnpackOptions options)
      : file_(&file),
        name_(std::move(name)),
        visit_(std::move(visit)),
        options_(std::move(options)),
        unpacked_(options_.max_depth + 1) {}

  // NOLINTNEXTLINE(misc-no-recursion): measure_ahead() runs once.
  void run() {
    InputFile counted(
        [this] {
          const std::string_view piece = file_->next();
          packed_ += piece.size();
          return piece;
        },
        file_->size());
    open(counted, name_, 0);
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): max_depth bounds it.
  void open(InputFile& file, const std::string& name, std::size_t depth) try {
    const bool unpacks = depth == 0 || options_.unpacks_member(name);
    InputFile inner =
        unpacks ? decompressed(file) : InputFile([&] { return file.next(); }, file.size());
    InputFile bytes([&] { return charged(inner.next(), depth); }, inner.size());
    if (unpacks && is_archive(bytes)) {
      open_members(bytes, name, depth + 1);
    } else {
      visit_({name, depth > 0, &bytes});
      if (depth == 0) {
        return;
      }
    }
    // Checksums come at the end. And libarchive would skip the rest of a member without a limit.
    skip_rest(bytes);
  } catch (const CommandError&) {
    throw;
  } catch (const UnpackError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw UnpackError(name, error.what());
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void open_members(InputFile& file, const std::string& name, std::size_t depth) {
    if (depth > options_.max_depth) {
      throw std::runtime_error(
          concat("archives are nested deeper than the limit of ", options_.max_depth));
    }
    ArchiveReader reader(
        file, {archive_read_support_format_tar, archive_read_support_format_zip_streamable});
    while (const auto member = reader.next_member()) {
      if (file_->size() > 0) {  // A pipe's limit is not known yet.
        check_limit(unpacked_[depth] + member->size);
      }
      InputFile contents([&] { return reader.next_piece(); }, member->size);
      const std::string_view path = member->name;
      if (!is_apple_metadata(path)) {
        open(contents, concat(name, '/', path.substr(path.starts_with("./") ? 2 : 0)), depth);
      }
      while (!charged(contents.next(), depth).empty()) {
      }
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  std::string_view charged(std::string_view piece, std::size_t depth) {
    check_limit(unpacked_[depth] += piece.size());
    if (options_.reopen && file_->size() > 0 && unpacked_[depth] > options_.max_ratio * packed_) {
      measure_ahead();
    }
    return piece;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void measure_ahead() {
    InputFile again = std::exchange(options_.reopen, nullptr)();
    const auto skip = [](const UnpackedFile& each) { skip_rest(*each.bytes); };
    Unpacker(again, name_, skip, options_).run();
  }

  void check_limit(std::size_t unpacked) const {
    const std::size_t packed = std::max(packed_, file_->size());
    if (unpacked > options_.free_bytes + (options_.max_ratio * packed)) {
      throw std::runtime_error(concat("it unpacks past the limit of ", options_.free_bytes >> 20U,
                                      " MiB plus ", options_.max_ratio,
                                      " times its size; if you trust it, unpack it first"));
    }
  }

  InputFile* file_;
  std::string name_;
  UnpackedFileVisitor visit_;
  UnpackOptions options_;
  std::size_t packed_ = 0;
  std::vector<std::size_t> unpacked_;  ///< By depth, or a tar file's members would count twice.
};

}  // namespace

InputFile decompressed(InputFile& file) {
  if (file.peek(2) == "\x1F\x8B") {
    return gunzipped(file);
  }
  const auto reader = std::make_shared<ArchiveReader>(
      file, std::initializer_list{archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                                  archive_read_support_filter_zstd, archive_read_support_format_raw,
                                  archive_read_support_format_empty});
  const bool is_empty = !reader->next_member();
  return {[reader, is_empty] { return is_empty ? std::string_view() : reader->next_piece(); },
          reader->is_compressed() ? 0 : file.size()};
}

// libarchive would take anything that starts with 512 zeros, such as a log that was truncated
// while it was open, for an empty tar file.
bool is_archive(InputFile& file) {
  constexpr std::size_t end_of_tar_magic = 262;
  return file.peek(4) == "PK\3\4" || file.peek(4) == "PK\5\6" ||
         (file.peek(end_of_tar_magic).ends_with("ustar") &&
          file.peek(end_of_tar_magic).find('\0') != std::string_view::npos);
}

void unpack(InputFile& file, const std::string& name, const UnpackedFileVisitor& visit,
            const UnpackOptions& options) {
  Unpacker(file, name, visit, options).run();
}

}  // namespace cufault
