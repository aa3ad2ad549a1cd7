#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/diagnose/audit_code.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/threads.hpp>

#include "cuobjdump.hpp"
#include "judge_file.hpp"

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
