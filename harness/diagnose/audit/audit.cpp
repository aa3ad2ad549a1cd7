#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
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

constexpr int max_threads = 16;

/// Exactly one of the first three members is set.
struct FileOutcome {
  std::optional<Binary> binary{};
  std::string skip_reason{};
  std::string failure{};
  bool has_unchecked_code = false;
};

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

/// A wheel is the likeliest thing to be named by mistake.
std::string skip_reason_of(const InputPath& input, const DeviceCode& code) {
  if (input.is_named) {
    InputFile file(std::filesystem::absolute(input.path));
    if (const auto compression = compression_of(file)) {
      return concat("it is a ", *compression, " file: unpack it first");
    }
  }
  return code.skip_reason.empty() ? "its device code has no kernels" : code.skip_reason;
}

FileOutcome audit_file(const InputPath& input, const AuditOptions& options,
                       const Cuobjdump& cuobjdump) try {
  const MappedFile file = map_file(input.path);
  const DeviceCode code = find_device_code(file.bytes);
  if (auto binary = judge_file(input.path, file.bytes, code, options, cuobjdump)) {
    return {.binary = std::move(binary)};
  }
  return {.skip_reason = skip_reason_of(input, code),
          .has_unchecked_code = code.has_unchecked_code};
} catch (const Unreadable& error) {
  return {.failure = error.what()};
}

}  // namespace

void throw_if_interrupted(const StopFlag& stop) {
  if (stop.raised()) {
    throw CommandError(exit_code::signal_base + stop.signal(), "interrupted");
  }
}

Audit audit_files(const Inputs& inputs, const AuditOptions& options, const StopFlag& stop) {
  const Cuobjdump cuobjdump(options.cuobjdump, stop);
  std::vector<FileOutcome> outcomes(inputs.files.size());
  for_each_index(outcomes.size(), std::min(usable_cores(), max_threads), [&](std::size_t index) {
    throw_if_interrupted(stop);
    outcomes[index] = audit_file(inputs.files[index], options, cuobjdump);
  });

  Audit audit{.platform = options.platform,
              .unread = inputs.unread,
              .files = outcomes.size() + inputs.unread.size()};
  for (std::size_t index = 0; index < outcomes.size(); ++index) {
    FileOutcome& outcome = outcomes[index];
    const InputPath& input = inputs.files[index];
    if (outcome.binary) {
      audit.binaries.push_back(std::move(*outcome.binary));
    } else if (!outcome.failure.empty()) {
      audit.unread.push_back({input.path, outcome.failure});
    } else if (input.is_named) {
      audit.skipped.push_back({input.path, outcome.skip_reason});
      audit.has_unchecked_code = audit.has_unchecked_code || outcome.has_unchecked_code;
    }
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
