#include <fcntl.h>
#include <re2/re2.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/diagnose/audit_code.hpp>
#include <cufault/system/descriptor.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/scratch_folder.hpp>
#include <cufault/system/threads.hpp>
#include <cufault/unpack/unpack.hpp>

#include "cuobjdump.hpp"
#include "judge_file.hpp"
#include "variants.hpp"

namespace cufault::audit {
namespace {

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

/// In a folder or an archive, other compressed files are data, and may be huge.
bool is_named_like_a_package(const std::string& path) {
  static const RE2 name(
      R"((?i)\.(whl|egg|conda|zip|tgz|tar|(tar|so[.\d]*|cubin|fatbin|ptx)\.(gz|bz2|xz|zst))$)",
      RE2::Latin1);
  return RE2::PartialMatch(path, name);
}

/// Audits one input, which may be an archive.
class FileAuditor {
 public:
  FileAuditor(const AuditOptions& options, const Cuobjdump& cuobjdump, const StopFlag& stop)
      : options_(&options), cuobjdump_(&cuobjdump), stop_(&stop) {}

  Audit audit(const InputPath& input) && {
    if (is_packed(input)) {
      audit_members(input);
    } else {
      ++part_.files;
      audit_file(input.path, input.path, input.is_named ? Source::command_line : Source::folder);
    }
    return std::move(part_);
  }

 private:
  enum class Source { command_line, folder, archive };

  static bool is_packed(const InputPath& input) try {
    if (!input.is_named) {
      return is_named_like_a_package(input.path);
    }
    InputFile file(std::filesystem::absolute(input.path));
    InputFile bytes = decompressed(file);
    return bytes.size() != file.size() || is_archive(bytes);
  } catch (const std::runtime_error&) {
    return true;  // unpack() says why.
  }

  void audit_members(const InputPath& input) try {
    const auto open = [&] { return InputFile(std::filesystem::absolute(input.path)); };
    InputFile file = open();
    unpack(file, input.path, [&](const UnpackedFile& member) { audit_member(member); },
           {.unpacks_member = is_named_like_a_package, .reopen = open});
    if (input.is_named && part_.binaries.empty() && part_.skipped.empty() && part_.unread.empty()) {
      part_.skipped.push_back({input.path, "it has no device code"});
    }
    part_.files = std::max<std::size_t>(part_.files, 1);
  } catch (const UnpackError& error) {
    part_.unread.push_back({error.name(), error.what()});
    ++part_.files;
  } catch (const std::system_error& error) {
    part_.unread.push_back({input.path, error.code().message()});
    ++part_.files;
  }

  /// A library may have gigabytes, so it goes to a file and not into memory.
  void audit_member(const UnpackedFile& member) {
    throw_if_interrupted(*stop_);
    if (may_hold_device_code(member.bytes->peek(max_preamble))) {
      const ScratchFolder folder;
      const std::filesystem::path path = folder.path() / "member";
      std::ofstream copy(path, std::ios::binary);
      for (std::string_view piece; copy && !(piece = member.bytes->next()).empty();) {
        throw_if_interrupted(*stop_);
        copy << piece;
      }
      if (!copy.flush()) {
        throw CommandError(exit_code::unhealthy,
                           concat("cannot write in ", folder.path().string(), "; check TMPDIR"));
      }
      audit_file(path, member.name, Source::archive);
    }
    ++part_.files;
  }

  void audit_file(const std::string& path, const std::string& name, Source source) try {
    const MappedFile file = map_file(path);
    const DeviceCode code = find_device_code(file.bytes);
    const bool has_code = code.skip_reason.empty();
    std::string unchecked = code.unchecked;
    // A folder may have huge files of any kind, which are not searched.
    if (source != Source::folder && !has_code && !file.bytes.starts_with("\177ELF") &&
        !file.bytes.starts_with("!<arch>") && unchecked.empty() && embeds_fatbin(file.bytes)) {
      unchecked = "it holds a fatbin, in a format that cufault does not read";
    }
    std::optional<Binary> binary = judge_file(name, file.bytes, code, *options_, *cuobjdump_);
    if (!unchecked.empty()) {
      part_.has_unchecked_code = true;
      part_.skipped.push_back({name, unchecked});
    } else if (!binary && source == Source::command_line) {
      part_.skipped.push_back(
          {name, has_code ? "its device code has no kernels" : code.skip_reason});
    }
    if (binary) {
      part_.binaries.push_back(std::move(*binary));
    }
  } catch (const Unreadable& error) {
    part_.unread.push_back({name, error.what()});
  }

  const AuditOptions* options_;
  const Cuobjdump* cuobjdump_;
  const StopFlag* stop_;
  Audit part_;
};

}  // namespace

void throw_if_interrupted(const StopFlag& stop) {
  if (stop.raised()) {
    throw CommandError(exit_code::signal_base + stop.signal(), "interrupted");
  }
}

Inputs find_files(const std::vector<std::string>& paths) {
  Inputs inputs = find_inputs(paths);
  std::erase_if(inputs.files, [&](const InputPath& input) {
    std::error_code ignored;
    if (!input.is_named) {
      return std::filesystem::is_empty(input.path, ignored);
    }
    const bool is_special = std::filesystem::is_other(input.path, ignored);
    if (is_special) {
      inputs.unread.push_back({input.path, "it is neither a file nor a folder"});
    }
    return is_special;
  });
  if (paths.size() == 1 && !inputs.unread.empty() && inputs.unread.front().path == paths.front()) {
    throw CommandError(exit_code::usage,
                       concat("cannot read '", paths.front(), "': ", inputs.unread.front().reason));
  }
  return inputs;
}

Audit audit_files(const Inputs& inputs, const AuditOptions& options, const StopFlag& stop) {
  const Cuobjdump cuobjdump(options.cuobjdump, stop);
  Audit audit{.platform = options.platform, .unread = inputs.unread, .files = inputs.unread.size()};
  std::vector<Audit> parts(inputs.files.size());
  for_each_index(parts.size(), std::min(usable_cores(), max_threads), [&](std::size_t index) {
    throw_if_interrupted(stop);
    parts[index] = FileAuditor(options, cuobjdump, stop).audit(inputs.files[index]);
  });
  for (Audit& part : parts) {
    std::ranges::move(part.binaries, std::back_inserter(audit.binaries));
    std::ranges::move(part.skipped, std::back_inserter(audit.skipped));
    std::ranges::move(part.unread, std::back_inserter(audit.unread));
    audit.has_unchecked_code = audit.has_unchecked_code || part.has_unchecked_code;
    audit.files += part.files;
  }
  std::set<std::string> named;
  for (const InputPath& input : inputs.files) {
    if (input.is_named) {
      named.insert(input.path);
    }
  }
  find_alternatives(audit.binaries, named);
  return audit;
}

bool fails(const Binary& binary) { return binary.runs == Runs::no && !binary.alternative; }

int exit_code_of(const Audit& audit) {
  if (!audit.unread.empty()) {
    return exit_code::usage;
  }
  if (std::ranges::any_of(audit.binaries, fails)) {
    return exit_code::finding;
  }
  return audit.binaries.empty() || audit.has_unchecked_code ? exit_code::nothing_tested
                                                            : exit_code::ok;
}

}  // namespace cufault::audit
