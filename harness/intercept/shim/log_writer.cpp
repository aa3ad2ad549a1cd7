#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include <cufault/errors/error_codes.hpp>
#include <cufault/intercept/shim_plan.hpp>
#include <cufault/model/protocol.hpp>
#include <cufault/shim/log_writer.hpp>
#include <cufault/system/descriptor.hpp>

namespace cufault::shim {

ShimLogWriter::ShimLogWriter(std::filesystem::path folder)
    : folder_(std::move(folder)), own_counters_(&counters<LogCounters>()) {}

void ShimLogWriter::add(const GpuFacts& gpu) const { append(protocol::gpu(gpu)); }

void ShimLogWriter::add_error(const std::string& what, int error) const {
  add(ShimError{what + ": " + error_name(error)});
}

void ShimLogWriter::append(const std::string& line) const {
  // Opened each time, since the program may close descriptors that it does not know.
  const Descriptor file(open((folder_ / shim_file::log).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!write_all(file.get(), line)) {
    ++shared(own_counters_->lost_entries);
  }
}

void* ShimLogWriter::map_counters(const char* key, std::size_t bytes) const {
  const std::string path = folder_ / shim_file::counters / key;
  const Descriptor file(or_throw(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), path));
  // Not a sparse file, whose first write on a full disk would be the program's SIGBUS.
  if (const int error = posix_fallocate(file.get(), 0, static_cast<off_t>(bytes)); error != 0) {
    throw std::system_error(error, std::generic_category(), path);
  }
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), path);
  }
  return memory;
}

}  // namespace cufault::shim
