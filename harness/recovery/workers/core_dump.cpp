#include "workers/core_dump.hpp"

#include <stdexcept>

#include <cufault/base/text.hpp>

#include "events/event_json.hpp"
#include "folders.hpp"

namespace cufault::recovery {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "core-";

bool has_room(const WorkerOptions& options) {
  try {
    return count_entries(options.core_dumps, prefix) < options.most_core_dumps;
  } catch (const fs::filesystem_error&) {
    return false;  // A folder that has gone must not keep workers from starting.
  }
}

}  // namespace

fs::path core_dump_folder(const fs::path& folder) {
  if (fs::absolute(folder).string().find('%') != std::string::npos) {
    throw std::invalid_argument("cufault::recovery: the driver would expand the '%' in core_dumps");
  }
  if (fs::create_directories(folder)) {
    fs::permissions(folder, fs::perms::owner_all);
  }
  return writable_folder(folder);
}

fs::path ask_for_core_dump(const WorkerOptions& options, ProcessSpec& launch) {
  if (options.core_dumps.empty() || !has_room(options)) {
    return {};
  }
  fs::path file =
      options.core_dumps / concat(prefix, file_timestamp(time_now()), "-", gettid(), ".nvcudmp");
  // By variables, because the driver ignores cuCoredumpSetAttribute() on a context that exists.
  launch.environment["CUDA_ENABLE_COREDUMP_ON_EXCEPTION"] = "1";
  launch.environment["CUDA_COREDUMP_FILE"] = file;
  // What is left is on the chip, and so small. Driver 580 can fail at the constant banks, and leave
  // half a file. Never skip_abort: the faulty kernel would then succeed.
  launch.environment["CUDA_COREDUMP_GENERATION_FLAGS"] =
      "skip_nonrelocated_elf_images,skip_global_memory,skip_local_memory,skip_constbank_memory";
  return file;
}

}  // namespace cufault::recovery
