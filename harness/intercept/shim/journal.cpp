#include "journal.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cufault/errors/error_codes.hpp>
#include <cufault/intercept/shim_plan.hpp>
#include <cufault/system/descriptor.hpp>

namespace cufault::shim {

Journal::Journal(const std::filesystem::path& folder) : log_(folder / shim_file::log) {
  const std::string path = folder / shim_file::counters;
  const Descriptor file(or_throw(open(path.c_str(), O_RDWR | O_CLOEXEC), path));
  void* const memory =
      mmap(nullptr, sizeof(ShimCounters), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  or_throw(memory == MAP_FAILED ? -1 : 0, path);
  counters_ = static_cast<ShimCounters*>(memory);
}

void Journal::add(const std::string& line) const {
  // Opened each time, since the program may close descriptors that it does not know.
  const Descriptor file(open(log_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!write_all(file.get(), line)) {
    ++shared(counters_->lost_entries);
  }
}

void Journal::trouble(const std::string& what, int error) const {
  add(log_entry::trouble(what + ": " + error_name(error)));
}

}  // namespace cufault::shim
