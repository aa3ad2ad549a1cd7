#include <algorithm>
#include <system_error>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/threads.hpp>

#include "interrupt.hpp"
#include "mapped_file.hpp"
#include "survey.hpp"

namespace cufault::audit {
namespace {

constexpr int max_threads = 16;

/// One of the three is set.
struct FileOutcome {
  std::optional<Binary> binary{};
  std::string absence{};
  std::string failure{};
};

/// A wheel is the likeliest thing to be named by mistake.
std::string explain_absence(const InputPath& input, const DeviceCode& code) {
  if (input.is_named) {
    InputFile file(std::filesystem::absolute(input.path));
    if (const auto compression = compression_of(file)) {
      return concat("it is a ", *compression, " file: unpack it first");
    }
  }
  return code.absence.empty() ? "its device code has no kernels" : code.absence;
}

FileOutcome audit_bytes(const InputPath& input, std::string_view bytes, const AuditOptions& options,
                        const Cuobjdump& cuobjdump) {
  try {
    const DeviceCode code = find_device_code(bytes);
    const Survey found =
        code.absence.empty() ? survey(bytes, code, options.platform, cuobjdump) : Survey{};
    if (!found.fatbins.empty()) {
      return {.binary = conclude(input.path, code.kind, found, options)};
    }
    if (auto binary = conclude_without_kernels(input.path, code, options.platform)) {
      return {.binary = std::move(binary)};
    }
    return {.absence = explain_absence(input, code)};
  } catch (const Unreadable& error) {
    return {.failure = error.what()};
  }
}

FileOutcome audit_file(const InputPath& input, const AuditOptions& options,
                       const Cuobjdump& cuobjdump) {
  std::optional<MappedFile> file;
  try {
    file.emplace(input.path);
  } catch (const std::system_error& error) {
    return {.failure = error.code().message()};
  }
  return audit_bytes(input, file->bytes(), options, cuobjdump);
}

}  // namespace

Audit audit_files(const Inputs& inputs, const AuditOptions& options, const StopFlag& stop) {
  const Cuobjdump cuobjdump(options.cuobjdump, stop);
  std::vector<FileOutcome> outcomes(inputs.files.size());
  for_each_index(outcomes.size(), std::min(usable_cores(), max_threads), [&](std::size_t index) {
    refuse_if_interrupted(stop);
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
      audit.without_code.push_back({input.path, outcome.absence});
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
  return audit.binaries.empty() ? exit_code::nothing_tested : exit_code::ok;
}

}  // namespace cufault::audit
