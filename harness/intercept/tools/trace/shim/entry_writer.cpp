#include <fcntl.h>
#include <sys/mman.h>

#include <cufault/base/text.hpp>
#include <cufault/system/descriptor.hpp>
#include <cufault/trace/shim/entry_writer.hpp>

namespace cufault::shim::tracing {

void EntryWriter::add(const TraceEntry& entry) {
  if (used_ == window_.size() && !has_failed_) {
    move_window();
  }
  if (!has_failed_) {
    window_[used_++] = entry;
  }
}

void EntryWriter::move_window() {
  constexpr std::size_t entries = 16'384;  // Whole pages, of any size.
  constexpr std::size_t bytes = entries * sizeof(TraceEntry);
  if (path_.empty()) {
    path_ = log_->folder() / concat(TraceEntry::file_prefix, ++shared(counters_->last_file));
  } else {
    munmap(window_.data(), bytes);
  }
  const Descriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  const auto start = static_cast<off_t>(file_bytes_);
  // Not a sparse file, whose first write on a full disk would be the program's SIGBUS.
  void* const memory = posix_fallocate(file.get(), start, bytes) == 0
                           ? mmap(nullptr, bytes, PROT_WRITE, MAP_SHARED, file.get(), start)
                           : MAP_FAILED;
  if (memory == MAP_FAILED) {
    has_failed_ = true;
    log_->add(ShimError{"the trace could not be written: TMPDIR may be full"});
    return;
  }
  window_ = {static_cast<TraceEntry*>(memory), entries};
  used_ = 0;
  file_bytes_ += bytes;
}

}  // namespace cufault::shim::tracing
