#include "core_dump_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <thread>

#include <climits>

#include <cufault/errors/error_codes.hpp>
#include <cufault/shim/background_thread.hpp>
#include <cufault/shim/driver.hpp>

namespace cufault::shim {
namespace {

// Of CUcoredumpSettings, which older toolkits lack.
constexpr int dump_on_exception = 1;
constexpr int dump_file = 5;
constexpr int dump_flags = 7;
/// Skips every kind of memory, the modules' original images, and the abort.
constexpr unsigned light_dump_without_abort = 0x3F;

bool set_dump_attribute(int attribute, const void* value, std::size_t bytes) {
  return driver().cuCoredumpSetAttributeGlobal(attribute, value, &bytes) == CUDA_SUCCESS;
}

/// The GPU may run on into another fault, and driver 580 crashes the process if it dumps again.
/// This call waits for the first dump, and so comes between the two.
void prevent_second_dump() {
  const bool no = false;
  set_dump_attribute(dump_on_exception, &no, sizeof no);
}

}  // namespace

void CoreDumpWatch::arm(const std::filesystem::path& run_folder) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the driver has just read it likewise.
  const char* const users_choice = std::getenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION");
  std::string folder = run_folder / "core-XXXXXX";
  // The driver would expand a percent sign.
  if ((users_choice != nullptr && *users_choice == '1') || is_under_mps() ||
      folder.find('%') != std::string::npos || mkdtemp(folder.data()) == nullptr) {
    return;
  }
  file_ = folder + "/dump";
  Descriptor watch(inotify_init1(IN_CLOEXEC));
  const bool yes = true;
  is_armed_ =
      inotify_add_watch(watch.get(), folder.c_str(), IN_CREATE) >= 0 &&
      set_dump_attribute(dump_flags, &light_dump_without_abort, sizeof light_dump_without_abort) &&
      set_dump_attribute(dump_file, file_.c_str(), file_.native().size() + 1) &&
      set_dump_attribute(dump_on_exception, &yes, sizeof yes);
  if (is_armed_) {
    start_background_thread([this, folder_watch = std::move(watch)] { await_dump(folder_watch); });
  }
}

bool CoreDumpWatch::has_dump() const { return is_armed_ && access(file_.c_str(), F_OK) == 0; }

CUresult CoreDumpWatch::wait_for_error(StreamTable& streams) const {
  prevent_second_dump();
  // A GPU that is full of threads takes several seconds to dump.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (std::chrono::steady_clock::now() < deadline) {
    for (CUcontext context : checks_->contexts()) {
      const ScopedContext scope(context);
      if (const CUresult result = driver().cuStreamQuery(streams.side_stream());
          is_kernel_fault(result)) {
        return result;
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return CUDA_ERROR_LAUNCH_FAILED;
}

std::string CoreDumpWatch::take_dump() const {
  std::error_code error;
  const std::uintmax_t size = is_armed_ ? std::filesystem::file_size(file_, error) : 0;
  std::string bytes(error ? 0 : size, '\0');
  std::ifstream(file_).read(bytes.data(), std::ssize(bytes));
  std::filesystem::remove(file_, error);
  return bytes;
}

std::string CoreDumpWatch::save_image(std::string_view image) const {
  const std::filesystem::path path = file_.parent_path() / "module";
  std::ofstream(path) << image;
  return path;
}

std::set<std::uint64_t> CoreDumpWatch::finished_launches() {
  const std::scoped_lock lock(mutex_);
  return finished_at_fault_ ? *finished_at_fault_ : checks_->finished_launches();
}

void CoreDumpWatch::await_dump(const Descriptor& watch) {
  std::array<char, sizeof(inotify_event) + NAME_MAX + 1> event{};
  if (read(watch.get(), event.data(), event.size()) <= 0) {
    return;
  }
  // Only while the GPU is stopped do the finished launches show which one faulted.
  std::unique_lock lock(mutex_);
  finished_at_fault_ = checks_->finished_launches();
  lock.unlock();
  prevent_second_dump();
}

}  // namespace cufault::shim
