#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <system_error>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/threads.hpp>

#include "judge_file.hpp"

namespace cufault::audit {
namespace {

namespace fs = std::filesystem;

class Walk {
 public:
  void visit(const std::string& path, bool is_named) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      const bool is_dangling_link = errno == ENOENT || errno == ELOOP || errno == ENOTDIR;
      if (is_named || !is_dangling_link) {
        inputs_.unread.push_back({path, std::generic_category().message(errno)});
      }
    } else if (is_named && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
      inputs_.unread.push_back({path, "it is neither a file nor a folder"});
    } else if (!seen_.emplace(status.st_dev, status.st_ino).second) {
      return;
    } else if (S_ISDIR(status.st_mode)) {
      list(path);
    } else if (S_ISREG(status.st_mode) && (is_named || status.st_size > 0)) {
      inputs_.files.push_back({path, is_named});
    }
  }

  /// Links are visited last, so that a file is reported under its own name.
  Inputs finish(const StopFlag& stop) && {
    while (!entries_.empty() || !links_.empty()) {
      throw_if_interrupted(stop);
      std::set<std::string>& waiting = entries_.empty() ? links_ : entries_;
      visit(waiting.extract(waiting.begin()).value(), /*is_named=*/false);
    }
    return std::move(inputs_);
  }

 private:
  void list(const std::string& folder) {
    try {
      for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        (entry.is_symlink() ? links_ : entries_).insert(entry.path());
      }
    } catch (const fs::filesystem_error& error) {
      inputs_.unread.push_back({folder, error.code().message()});
    }
  }

  Inputs inputs_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::set<std::string> entries_;
  std::set<std::string> links_;
};

constexpr int max_threads = 16;

struct MappedFile {
  std::string_view bytes{};
  std::shared_ptr<void> mapping{};
};

/// Only the pages that are accessed are read from the disk. Throws Unreadable.
MappedFile map_file(const std::string& path) try {
  const Descriptor file(or_throw(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), "open"));
  const std::size_t size = std::filesystem::file_size(path);
  if (size == 0) {
    return {};
  }
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  or_throw(start == MAP_FAILED ? -1 : 0, "mmap");
  madvise(start, size, MADV_RANDOM);  // Headers lie far apart, so reading ahead is wasted.
  return {{static_cast<const char*>(start), size}, {start, [size](void* at) { munmap(at, size); }}};
} catch (const std::system_error& error) {
  throw Unreadable(error.code().message());
}

/// Why a file of a format that cufault does not read may hold device code. In a folder, most
/// compressed files are data and any file may be huge, so only wheels for a platform count there.
std::string why_unchecked(const InputPath& input, std::string_view bytes) {
  if (!input.is_named && (!input.path.ends_with(".whl") || input.path.ends_with("-any.whl"))) {
    return "";
  }
  InputFile file(std::filesystem::absolute(input.path));
  if (const auto compression = compression_of(file)) {
    return concat("it is a ", *compression, " file: unpack it first");
  }
  return !bytes.starts_with("\177ELF") && !bytes.starts_with("!<arch>") && embeds_fatbin(bytes)
             ? "it holds a fatbin, in a format that cufault does not read"
             : "";
}

/// The part of the audit that concerns one file.
Audit audit_file(const InputPath& input, const AuditOptions& options,
                 const Cuobjdump& cuobjdump) try {
  const MappedFile file = map_file(input.path);
  const DeviceCode code = find_device_code(file.bytes);
  const bool has_code = code.skip_reason.empty();
  const std::string unchecked =
      has_code || !code.unchecked.empty() ? code.unchecked : why_unchecked(input, file.bytes);
  Audit part{.has_unchecked_code = !unchecked.empty()};
  if (auto binary = judge_file(input.path, file.bytes, code, options, cuobjdump)) {
    part.binaries.push_back(std::move(*binary));
  }
  if (part.has_unchecked_code) {
    part.skipped.push_back({input.path, unchecked});
  } else if (part.binaries.empty() && input.is_named) {
    part.skipped.push_back(
        {input.path, has_code ? "its device code has no kernels" : code.skip_reason});
  }
  return part;
} catch (const Unreadable& error) {
  return {.unread = {{input.path, error.what()}}};
}

}  // namespace

Inputs find_inputs(const std::vector<std::string>& paths, const StopFlag& stop) {
  Walk walk;
  for (const std::string& path : paths) {
    walk.visit(path, /*is_named=*/true);
  }
  Inputs inputs = std::move(walk).finish(stop);
  if (paths.size() == 1 && !inputs.unread.empty() && inputs.unread.front().path == paths.front()) {
    throw CommandError(exit_code::usage,
                       concat("cannot read '", paths.front(), "': ", inputs.unread.front().reason));
  }
  return inputs;
}

void throw_if_interrupted(const StopFlag& stop) {
  if (stop.raised()) {
    throw CommandError(exit_code::signal_base + stop.signal(), "interrupted");
  }
}

Audit audit_files(const Inputs& inputs, const AuditOptions& options, const StopFlag& stop) {
  const Cuobjdump cuobjdump(options.cuobjdump, stop);
  Audit audit{.platform = options.platform,
              .unread = inputs.unread,
              .files = inputs.files.size() + inputs.unread.size()};
  std::vector<Audit> parts(inputs.files.size());
  for_each_index(parts.size(), std::min(usable_cores(), max_threads), [&](std::size_t index) {
    throw_if_interrupted(stop);
    parts[index] = audit_file(inputs.files[index], options, cuobjdump);
  });
  for (Audit& part : parts) {
    std::ranges::move(part.binaries, std::back_inserter(audit.binaries));
    std::ranges::move(part.skipped, std::back_inserter(audit.skipped));
    std::ranges::move(part.unread, std::back_inserter(audit.unread));
    audit.has_unchecked_code = audit.has_unchecked_code || part.has_unchecked_code;
  }
  return audit;
}

int exit_code_of(const Audit& audit) {
  if (!audit.unread.empty()) {
    return exit_code::usage;
  }
  if (std::ranges::count(audit.binaries, Runs::no, &Binary::runs) > 0) {
    return exit_code::finding;
  }
  return audit.binaries.empty() || audit.has_unchecked_code ? exit_code::nothing_tested
                                                            : exit_code::ok;
}

}  // namespace cufault::audit
